// The machine that operf runs on: its CPU in OProfile's terms, and what its kernel allows.
#pragma once

#include "base/span.h"

struct cpu {
	const char *type;   // such as "i386/core_2"; NULL if OProfile has no events for it
	const char *cycles; // the name of its default event
	double mhz;         // 0 if unknown
	bool has_counters;
	long most_samples; // that the kernel allows in a second, on each CPU
};

// Fills in what the text of /proc/cpuinfo tells. `machine` is what `uname -m` prints.
struct cpu cpu_described(struct span cpuinfo, const char *machine);
struct cpu this_cpu(void);

bool shows_kernel_addresses(void);
// Whether perf is there, and the kernel lets us sample.
bool may_record(bool system_wide);
