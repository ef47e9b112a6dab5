// Each row's own samples by address.
#pragma once

#include "analysis/groups.h"
#include "analysis/table.h"

struct detail {
	uint64_t address;
	uint64_t row;
	struct source_line line;
	struct amount amounts[]; // by column
};

typedef struct {
	Interner *entries;
	Groups *by_row; // each group by ascending address
} Details;

Details *details_new(Table *table, GError **error);
void details_free(Details *details);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Details, details_free)

static inline uint32_t details_count(const Details *details, row_id row)
{
	return details->by_row->starts[row + 1] - details->by_row->starts[row];
}

static inline const struct detail *details_at(const Details *details, row_id row, uint32_t index)
{
	return interner_key(details->entries,
			    details->by_row->members[details->by_row->starts[row] + index]);
}
