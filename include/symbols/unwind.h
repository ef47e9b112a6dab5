// One step of DWARF unwinding: from a frame's registers and a copy of the stack, to its caller's.
#pragma once

#include "base/cursor.h"

enum { UNWIND_REGISTERS = 33 };

struct unwind_state {
	uint64_t registers[UNWIND_REGISTERS]; // by DWARF number
	uint64_t pc;
	bool exact; // pc is where the code was stopped, not a return address

	unsigned sp_register, word_size;
	struct cursor stack;
	uint64_t stack_address;
};

// What the unwind tables say at one address. It borrows nothing; release it with g_free().
typedef struct UnwindRule UnwindRule;

// Whether the return address is still where the call put it on a machine with a link register.
bool unwind_returns_by_link_register(const UnwindRule *rule);

// Moves the state to the caller. Fails at the outermost frame, and where the rule reads outside the
// copy.
bool unwind_step(const UnwindRule *rule, struct unwind_state *state);
