// Most functions call few others. Counting each caller's first three callees in one cache line
// takes half the memory accesses of a hash table, and no hashing.
#pragma once

#include "analysis/table.h"

enum { USUAL_CALLEES = 3, MOST_SERIALS = UINT32_MAX >> USUAL_CALLEES };

// Starts out zeroed.
struct usual_callees {
	row_id callees[USUAL_CALLEES]; // plus 1
	uint32_t stamp; // the last stack's serial, then a bit for each callee that it counted
	struct amount amounts[USUAL_CALLEES];
};

// False if there is no room for this callee, and never will be. A stack counts once.
static inline bool count_usual_callee(struct usual_callees *usual, row_id callee, uint32_t serial,
				      struct amount amount)
{
	unsigned fitting = 0;
	for (unsigned i = 0; i < USUAL_CALLEES; i++)
		fitting |= (unsigned)((usual->callees[i] == callee + 1) | !usual->callees[i]) << i;
	if (!fitting)
		return false;
	unsigned place = (unsigned)__builtin_ctz(fitting);
	uint32_t stamp =
		usual->stamp >> USUAL_CALLEES == serial ? usual->stamp : serial << USUAL_CALLEES;
	if (!(stamp >> place & 1))
		amount_add(&usual->amounts[place], amount);
	usual->callees[place] = callee + 1;
	usual->stamp = stamp | 1U << place;
	return true;
}
