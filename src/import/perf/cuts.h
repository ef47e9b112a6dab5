// Counts the stacks that lack their outer callers. With --call-graph dwarf, a sample carries only
// the top of the stack, so this works out which size of copy would have held the deeper ones. With
// frame pointers, a chain goes astray in code that uses the register for something else.
#pragma once

#include "../common/importer.h"

// How many sizes of copy may be proposed.
enum { COPY_SIZE_COUNT = 4 };

struct cuts {
	uint64_t unwound, cut;
	uint64_t largest_copy; // among those that were cut
	// How many of them each size is the first to hold.
	uint64_t held_by[COPY_SIZE_COUNT];
	uint64_t chained, astray; // user stacks that followed frame pointers
};

// `depth` is the most bytes that the whole stack can have, or 0 if that is unknown.
void cuts_count(struct cuts *cuts, uint64_t copied, uint64_t depth);
void cuts_add(struct cuts *sum, const struct cuts *part);
// Tells the user if enough stacks were cut to distort a call graph.
void cuts_tell(const struct cuts *cuts, struct import *import, const char *name);
