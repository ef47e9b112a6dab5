// The order of a table's rows, and which of them the view lists.
#pragma once

#include "analysis/totals.h"

typedef struct {
	GArray *all;         // every row id, sorted
	uint32_t *positions; // by row: its place in `all`
	GArray *shown;       // those that are present, pass -i and -e, and reach the threshold
	bool *is_shown;      // by row
} Ordering;

Ordering *ordering_new(const Totals *totals);
void ordering_free(Ordering *ordering);

// What "by sample" sorts a row by, largest first: its weight, or the size of its change.
double row_prominence(const Totals *totals, row_id row);
