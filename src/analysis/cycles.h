// Finds the rows that call themselves through others.
#pragma once

#include "base/base.h"

struct call {
	uint32_t caller, callee;
};

// Sets on_cycle[row] for each row that lies on a cycle of those calls.
void mark_cycles(const GArray *calls, uint32_t row_count, bool *on_cycle);
