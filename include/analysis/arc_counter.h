// Adds up arcs into a set, and hides two things that keep the processor from waiting for memory.
//
// Most functions call few others. So each caller's first three callees are counted in one cache
// line, which takes half the memory accesses of a hash table, and no hashing. The other arcs are
// looked up in the set many at a time, so that their cache misses overlap.
//
// The cache line has room for one series. Runs follow each other, so they take turns in it.
#pragma once

#include "analysis/arcs.h"

enum { USUAL_CALLEES = 3 };

// One occurrence of an arc. Those of one arc that have the same serial number count once, unless
// that is 0.
struct sighting {
	struct amount amount;
	uint32_t series, serial;
};

// Starts out zeroed.
struct usual_callees {
	row_id inverted[USUAL_CALLEES]; // with all bits inverted, so that zero reads as NO_ID
	// A stamp for each callee would not fit the cache line. This is the last serial number,
	// followed by a bit for each callee that has been counted for it.
	uint32_t stamp;
	struct amount amounts[USUAL_CALLEES];
};

typedef struct {
	Arcs *arcs;
	struct usual_callees *usual;  // by caller; may be NULL
	struct usual_callees *active; // the same if they count the stack at hand, or else NULL
	uint32_t callers, series;     // how many those are, and what they count
	uint32_t strangers;           // how many stacks in a row were of other series
	unsigned waiting;             // how many of the following are yet to be looked up
	struct arc keys[CATALOG_BATCH];
	struct sighting sightings[CATALOG_BATCH];
} ArcCounter;

// With a number of `callers`, those have usual callees. That suits only arcs without sites that
// recur in many stacks, and arcs_add() will not find them in the set afterwards.
ArcCounter *arc_counter_new(Arcs *arcs, uint32_t callers);
// Frees the counter, and returns its set with all that was counted.
Arcs *arc_counter_finish(ArcCounter *counter);

// For counted arcs of inputs with HOLDS_CALL_COSTS: those that recur become upper bounds.
void bound_recursive_arcs(Arcs *arcs);

void arc_counter_turn_to(ArcCounter *counter, uint32_t series);

// Call this before the arcs of each stack, if there are usual callees.
static inline void arc_counter_begin(ArcCounter *counter, uint32_t series)
{
	enum { CALLERS_PER_STACK = 16 }; // A turn takes about as long as one stack for so many.
	counter->strangers = series == counter->series ? 0 : counter->strangers + 1;
	if (G_UNLIKELY(counter->strangers > counter->callers / CALLERS_PER_STACK))
		arc_counter_turn_to(counter, series);
	counter->active = series == counter->series ? counter->usual : NULL;
}

// Says that arcs from this caller are about to be added.
static inline void arc_counter_expect(const ArcCounter *counter, row_id caller)
{
	if (counter->active)
		prefetch(&counter->active[caller]);
}

void arc_counter_add_to_set(ArcCounter *counter, struct arc arc, const struct sighting *seen);

static inline void arc_counter_add(ArcCounter *counter, struct arc arc, const struct sighting *seen)
{
	if (!counter->active)
		return arc_counter_add_to_set(counter, arc, seen);
	struct usual_callees *usual = &counter->active[arc.ends[CALLERS]];
	row_id wanted = ~arc.ends[CALLEES];
	unsigned place = (usual->inverted[1] == wanted) + 2 * (usual->inverted[2] == wanted);
	if (G_UNLIKELY(usual->inverted[place] != wanted)) {
		while (place < USUAL_CALLEES && usual->inverted[place])
			place++;
		if (place == USUAL_CALLEES)
			return arc_counter_add_to_set(counter, arc, seen);
		usual->inverted[place] = wanted;
	}
	uint32_t stamp = usual->stamp >> USUAL_CALLEES == seen->serial
				 ? usual->stamp
				 : seen->serial << USUAL_CALLEES;
	if (!(stamp >> place & 1))
		amount_add(&usual->amounts[place], seen->amount);
	usual->stamp = stamp | 1U << place;
}
