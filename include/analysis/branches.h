// Branch records: taken branches by source and target, or the basic blocks between them.
#pragma once

#include "analysis/table.h"

struct branch_figures {
	int64_t count, mispredicted;
	int64_t timed; // how many of `count` the cycles belong to
	double cycles;
};

// For a branch, source and target; for a block, its first and last address.
enum { FROM, TO, BRANCH_ENDS };

struct branch {
	row_id rows[BRANCH_ENDS];
	uint64_t offsets[BRANCH_ENDS]; // within their symbols; 0 unless the view is by address
	location_id locations[BRANCH_ENDS];
	struct branch_figures figures[]; // by column
};

typedef struct {
	Interner *entries;
	GPtrArray *shown;              // sorted
	struct branch_figures *totals; // by column
	bool by_cycles;                // shares are of cycles, not of counts
} Branches;

Branches *branches_new(Table *table, GError **error);
void branches_free(Branches *branches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branches, branches_free)

// Figures as an amount, whose weight is what shares are taken of.
static inline struct amount branch_amount(const Branches *branches, struct branch_figures figures)
{
	return (struct amount){ figures.count,
				branches->by_cycles ? figures.cycles : (double)figures.count };
}

double branch_share(const Branches *branches, const struct branch *branch, uint32_t column);

static inline double average_cycles(struct branch_figures figures)
{
	return figures.timed ? figures.cycles / (double)figures.timed : 0;
}

// The change in a block's average cycles. False unless both sides timed it.
bool branch_cycles_change(const Table *table, const struct branch *block, uint32_t class,
			  double *change);
