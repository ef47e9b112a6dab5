// Programs whose code has no names or no unwind tables unless they are asked for: node, Python,
// Java, and stripped Go.
#pragma once

#include "base/base.h"

struct runtime_needs {
	bool frame_pointers; // only they lead through its code
	const char *advice;  // which switch names its functions; NULL if none is missing
};

// Of a command that would be run with our environment.
struct runtime_needs needs_of_command(const char *const *command);
struct runtime_needs needs_of_process(pid_t pid);
