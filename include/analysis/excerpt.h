// The rows of a table that a file for other people may name. With -i they are those on a stack or
// an arc through a chosen function; without, they are all.
#pragma once

#include "analysis/table.h"

typedef struct {
	const Table *table;
	GArray *rows;        // in the table's order
	uint32_t *positions; // by row: its index in `rows`, or NO_ID
} Excerpt;

// `chooser` is the table in which -i chose rows. It may be `table` itself.
Excerpt *excerpt_new(const Table *table, const Table *chooser);
void excerpt_free(Excerpt *excerpt);

static inline bool excerpt_has(const Excerpt *excerpt, row_id row)
{
	return excerpt->positions[row] != NO_ID;
}
