// Turns operf's events into perf's.
#pragma once

#include "cpu.h"
#include "import/operf.h"

struct perf_events {
	GPtrArray *texts;  // for perf's -e; it frees them
	double rate;       // the samples to expect in a second, on a CPU
	bool needs_kernel; // some count only there
};

// Takes what --events gave, each as NAME:COUNT[:MASK[:KERNEL[:USER]]]; if there is none, the
// default. The recording must say whether it has call graphs, and gets its events and its CPU.
bool choose_events(const GPtrArray *specs, const struct cpu *cpu, OperfRecording *recording,
		   struct perf_events *chosen, GPtrArray *notices, GError **error);
