// Counts the stacks that lack their outer callers. With --call-graph dwarf, a sample carries only
// the top of the stack, so this works out which size of copy would have held the deeper ones. With
// frame pointers, a chain goes astray in code that uses the register for something else, and the
// kernel follows it for only so many frames.
#pragma once

#include "base/concerns.h"

// How many sizes of copy may be proposed.
enum { COPY_SIZE_COUNT = 4 };

struct cuts {
	uint64_t unwound, cut;
	uint64_t imageless;    // unwinding ended for want of an image
	uint64_t largest_copy; // among those that were cut
	// How many of them each size is the first to hold.
	uint64_t held_by[COPY_SIZE_COUNT];
	uint64_t chained, astray; // user stacks that followed frame pointers
	// The frames of the longest such chain, and how many chains have that many.
	uint64_t longest, as_long;
};

static inline void cuts_note_chains(struct cuts *cuts, uint64_t frames, uint64_t chains)
{
	if (frames < cuts->longest)
		return;
	cuts->as_long = (frames == cuts->longest ? cuts->as_long : 0) + chains;
	cuts->longest = frames;
}

// `depth` is the most bytes that the whole stack can have, or 0 if that is unknown.
void cuts_count(struct cuts *cuts, uint64_t copied, uint64_t depth);
void cuts_add(struct cuts *sum, const struct cuts *part);

// What the kernel's limit on the frames of a chain may have been.
struct frame_limits {
	unsigned asked;  // by the recording, or 0
	unsigned system; // of the recorded machine, or 0 if that is unknown
	bool is_printed; // `perf script` has a limit of its own
	bool by_operf;   // which has no options for any of this
};

#define LARGER_COUNT "give operf's event a larger count (-e NAME:COUNT)"

// Tells the user if enough stacks were cut to distort a call graph.
void cuts_tell(const struct cuts *cuts, struct frame_limits limits, Concerns *concerns,
	       const char *name);
