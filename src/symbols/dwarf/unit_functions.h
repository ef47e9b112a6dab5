// Where the live functions of one DWARF unit lie, and the calls that are inlined into them.
#pragma once

#include "live_code.h"
#include "split_dwarf.h"

// A function or an inlined call.
struct code_entry {
	Dwarf_Die die;
	uint32_t parent;   // the entry that a call is inlined into; NO_ID for a function
	uint32_t function; // the entry at the end of that chain
	bool described;
	struct inlined_call call; // left for the owner to fill in
};

struct unit_functions {
	GArray *entries;           // struct code_entry
	GArray *functions, *calls; // struct range, sorted; the items are entries
	const char *refusal;       // what libdw has said if it could not read them all, or NULL
};

// `split` has the entries if `unit` is only their skeleton, and is NULL otherwise. See
// live_code_has_function() for `dropped_end`. Units of different handles may be read at once.
struct unit_functions unit_functions_read(Dwarf_Die *unit, SplitUnit *split, const LiveCode *code,
					  uint64_t dropped_end);
// One that is all zeros is clear already.
void unit_functions_clear(struct unit_functions *found);
