// One step of DWARF unwinding: from a frame's registers and a copy of the stack, to its caller's.
#pragma once

#include "base/cursor.h"

enum { UNWIND_REGISTERS = 33 };

struct unwind_state {
	uint64_t registers[UNWIND_REGISTERS]; // by DWARF number
	uint64_t pc;
	bool exact; // pc is where the code was stopped, not a return address
	// A frame pointer has led here, and did not tell the stack pointer. So no table can be
	// used.
	bool lacks_sp;

	unsigned sp_register, word_size;
	struct cursor stack;
	uint64_t stack_address;
};

// What the unwind tables say at one address. It borrows nothing; release it with g_free().
typedef struct UnwindRule UnwindRule;

enum unwind_basis {
	BY_TABLE,
	BY_FRAME_POINTER, // in generated code, whose runtime is expected to keep one
	BY_GUESS,         // the same in a file, where code may lack a table because it has no frame
};

// The rule for code without tables.
UnwindRule *unwind_frame_pointer_rule(enum unwind_basis basis);
enum unwind_basis unwind_basis(const UnwindRule *rule);
// Whether the register can be a frame pointer: it is aligned, and not below the stack pointer.
bool unwind_has_frame_pointer(const struct unwind_state *state);

// Whether the return address is still where the call put it on a machine with a link register.
bool unwind_returns_by_link_register(const UnwindRule *rule);

// Moves the state to the caller. Fails at the outermost frame, and where the rule reads outside the
// copy.
bool unwind_step(const UnwindRule *rule, struct unwind_state *state);
