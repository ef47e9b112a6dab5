// What the page and the SVG flame graph share.
#pragma once

#include "analysis/table.h"

// The script of the SVG flame graph, which page.c embeds.
const char *svg_script(void);

// Whether a side is a cut report, so that what it does not show may have had samples all the same.
static inline bool is_cut(const Table *table, uint32_t class, enum side side)
{
	return side_weight(scope_side(table->scope, class, side),
			   scope_amounts(table->scope, table->totals->most_hidden)) != 0;
}
