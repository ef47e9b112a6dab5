// Weighs stacks by their threads' time, for --wall and --off-cpu.
//
// An importer's threads turn each piece of the input into marks. Those are put in order of time and
// added up as soon as nothing earlier can come, so memory follows distinct stacks and slices.
#pragma once

#include "marks.h"
#include "tally.h"

typedef struct Waits Waits;

// NULL without either option. Each of the tallies has a thread that counts into it.
Waits *waits_new(struct import *import, Tallies *tallies);
void waits_free(Waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waits, waits_free)

// Whether marks of that kind are of use.
bool waits_want(const Waits *waits, enum mark_kind kind);

// The caller sets the tally and the context of the mark's payer. A sample has `depth` frames, which
// for a switch must go on past the scheduler even if the view needs no stacks.
void waits_add(Waits *waits, struct mark mark, const uint32_t *frames, uint32_t depth);
// Says that a mark of that stamp will be added only after the last piece.
void waits_hold(Waits *waits, unsigned tally, uint64_t stamp);

struct piece_times {
	uint64_t number;  // pieces count from 0, and none may be left out
	uint64_t horizon; // no later piece has a mark before this stamp; 0 if that is not known
	uint64_t first;   // the stamp of the first sample so far, or UINT64_MAX
};

void waits_end_piece(Waits *waits, unsigned tally, struct piece_times times);

// What the importer knows once all is read.
struct waits_input {
	const char *name;
	bool is_text;
	unsigned kinds; // of marks that it was set up to hold, whether or not any were added
	struct stamps stamps;
};

// Adds up what is left, and fails if the input lacks what the option needs. Also if `waits` is
// NULL, this notes whether --wall would work.
bool waits_finish(struct import *import, Waits *waits, const struct waits_input *input,
		  GError **error);

// How the importer's keys are made.
struct waits_keys {
	struct span unknown_frame;
	// Changes a copy of a context's key.
	void (*set_labels)(void *key, enum state state, struct stretch slice);
};

// Puts the sums into the tallies. Call it right before tallies_commit(), with the same resolvers.
void waits_commit(Waits *waits, const struct resolvers *resolvers, const struct waits_keys *keys);
