// What is to be recorded, and how.
#pragma once

#include "base/base.h"

struct recording {
	const char *const *settings; // options of `perf record`, but for the output and the target
	const char *const *command;  // may be NULL with `pid` or `system_wide`
	// With either of these, a command only says how long to record.
	pid_t pid;
	bool system_wide;
	const char *beside; // a path, which need not exist, in the directory to record into
	bool needs_kernel;  // an event counts only there, which the reason for a refusal must know
	// After a signal, the command is killed at once, and gets no time to end in order.
	bool kills_command;
};
