// With --call-graph dwarf, a sample carries only the top of the stack. This counts the stacks that
// were deeper than their copy, and works out which size of copy would have held them.
#pragma once

#include "../common/importer.h"

// How many sizes of copy may be proposed.
enum { COPY_SIZE_COUNT = 4 };

struct cuts {
	uint64_t unwound, cut;
	uint64_t largest_copy; // among those that were cut
	// How many of them each size is the first to hold.
	uint64_t held_by[COPY_SIZE_COUNT];
};

// `depth` is the most bytes that the whole stack can have, or 0 if that is unknown.
void cuts_count(struct cuts *cuts, uint64_t copied, uint64_t depth);
void cuts_add(struct cuts *sum, const struct cuts *part);
// Warns if enough stacks were cut to distort a call graph.
void cuts_tell(const struct cuts *cuts, struct import *import, const char *name);
