// Turns the keys under which a recording's samples were counted into the profile's terms.
#pragma once

#include "../../common/waits.h"
#include "../history/history.h"

struct context_key {
	uint32_t attr;
	// Once a program's executable is known, the key holds that module in place of the program.
	// All processes that run it then share their stacks.
	uint32_t executable, program;
	int32_t pid, tid, cpu;
	int32_t nameless_pid; // of a process that nothing is known about
	enum state state;
	const char *command;  // the history's, if the view needs it
	struct stretch slice; // likewise
};

// The tallies' contexts are such keys, and their frames are struct site. `waits` may be NULL.
void name_and_commit(const History *history, Tallies *tallies, Waits *waits);
