// Most functions call few others. Counting each caller's first three callees in one cache line
// takes half the memory accesses of a hash table, and no hashing.
#pragma once

#include "analysis/rows.h"

enum { USUAL_CALLEES = 3, MOST_USUAL_RECORDS = UINT32_MAX >> USUAL_CALLEES };

// Starts out zeroed.
struct usual_callees {
	// Each row id has its bits inverted, so that zeroed memory reads as NO_ID.
	row_id inverted[USUAL_CALLEES];
	// The id of the last record seen, followed by a bit for each callee that it has counted.
	uint32_t stamp;
	struct amount amounts[USUAL_CALLEES];
};

// NO_ID if that place is free.
static inline row_id usual_callee(const struct usual_callees *usual, unsigned place)
{
	return ~usual->inverted[place];
}

// False if there is no room for this callee, and never will be. A record counts once.
static inline bool count_usual_callee(struct usual_callees *usual, row_id callee, uint32_t record,
				      struct amount amount)
{
	unsigned place = (usual->inverted[1] == ~callee) + 2 * (usual->inverted[2] == ~callee);
	if (G_UNLIKELY(usual->inverted[place] != ~callee)) {
		while (place < USUAL_CALLEES && usual->inverted[place])
			place++;
		if (place == USUAL_CALLEES)
			return false;
		usual->inverted[place] = ~callee;
	}
	uint32_t stamp =
		usual->stamp >> USUAL_CALLEES == record ? usual->stamp : record << USUAL_CALLEES;
	if (!(stamp >> place & 1))
		amount_add(&usual->amounts[place], amount);
	usual->stamp = stamp | 1U << place;
	return true;
}

// The same for a sum of records, once all are counted.
static inline bool add_usual_callee(struct usual_callees *usual, row_id callee,
				    struct amount amount)
{
	usual->stamp = 0;
	return count_usual_callee(usual, callee, 0, amount);
}
