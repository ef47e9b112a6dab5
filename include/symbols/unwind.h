// One step of DWARF unwinding: from a frame's registers and a copy of the stack, to its caller's.
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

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

// NULL where the binary has no rule. Slow enough to be worth caching.
UnwindRule *binary_unwind_rule(Binary *binary, uint64_t address);

// False at the outermost frame, and where the rule reads outside the copy.
bool unwind_step(const UnwindRule *rule, struct unwind_state *state);
