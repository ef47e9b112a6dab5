// Reads a jitdump file, in which a runtime logs each function that it compiles or moves.
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

// A function that has its addresses to itself lies there in the binary too, and all of those lie
// below this address. Any other is given a place from here up.
#define JITDUMP_FIRST_PLACE ((uint64_t)1 << 62)

// From `time` on, the function that the binary has at `place` lay from `start` to `end`.
struct placement {
	uint64_t time, start, end, place;
	bool is_shared; // other code lay there too, before or after
};

struct jitdump {
	Binary *binary;     // NULL if there are no functions
	GArray *placements; // in the order of the file
	uint64_t opened;    // when the runtime began the file, by the clock of the placements
	bool counts_cycles; // that clock is the processor's, and not in nanoseconds
	size_t damage;      // the offset at which reading stopped early, or 0
};

// `file` comes from file_map(). Fails if it does not start as such a file does.
bool jitdump_parse(GBytes *file, struct jitdump *dump);
void jitdump_clear(struct jitdump *dump);
typedef struct jitdump Jitdump;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Jitdump, jitdump_clear)
