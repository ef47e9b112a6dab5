// Children from arcs alone: a row's own samples and its arcs to others. That sum counts a sample
// more than once where a row calls itself through others.
#pragma once

#include "analysis/sums.h"

struct call {
	uint32_t caller, callee;
};

// Adds an arc to its caller's children, and to the array of calls.
static inline void add_call(Sums *children, GArray *calls, struct call call, uint32_t series,
			    struct amount amount)
{
	if (call.caller == call.callee)
		return;
	sums_add(children, call.caller, series, amount);
	g_array_append_val(calls, call);
}

// Makes the children AT_MOST for each row that lies on a cycle of those calls.
void bound_cycles(Sums *children, const GArray *calls, uint32_t row_count);
