// The rows of a table, each broken down into the rows of a finer one: a symbol into its addresses
// or its lines, an application into its images.
#pragma once

#include "analysis/groups.h"
#include "analysis/table.h"

typedef struct {
	Table *parts;
	Groups *by_row; // for each row of the coarser table, its parts in the order of their places
} Breakdown;

// A part is listed if it has samples of its own or, `with_children`, if any passed through it.
// Addresses and lines ascend; images come largest first.
Breakdown *breakdown_new(const Table *table, enum grain grain, bool with_children, GError **error);
void breakdown_free(Breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)

static inline uint32_t breakdown_count(const Breakdown *breakdown, row_id row)
{
	return group_size(breakdown->by_row, row);
}

static inline row_id breakdown_part(const Breakdown *breakdown, row_id row, uint32_t index)
{
	return group_members(breakdown->by_row, row)[index];
}

// Sorts row ids in the order of opreport's summary.
void sort_as_summary(const Table *table, row_id *rows, size_t count);
