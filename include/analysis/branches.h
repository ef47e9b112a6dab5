// Branch records: taken branches by source and target, or the basic blocks between them.
#pragma once

#include "analysis/table.h"

// For a branch, its source and target; for a basic block, its first and last address.
enum { FROM, TO, BRANCH_ENDS };

struct branch_key {
	row_id rows[BRANCH_ENDS];
	uint64_t offsets[BRANCH_ENDS]; // within their symbols; 0 unless the view is by address
};

struct branch {
	struct branch_key key;
	location_id locations[BRANCH_ENDS];
};

typedef struct {
	const Table *table;
	Catalog *all;
	GArray *shown;   // ids, sorted
	bool by_address; // and not just by symbol
	// By id. Each counts its records as samples; the weight is what shares are taken of in
	// `taken`, and cycles in `timed`.
	Sums *taken, *mispredicted, *timed;
	struct amount *totals; // of `taken`, by series
} Branches;

Branches *branches_new(const Table *table, GError **error);
void branches_free(Branches *branches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branches, branches_free)

static inline const struct branch *branch_at(const Branches *branches, uint32_t id)
{
	return catalog_at(branches->all, id);
}

// One end's names, with its own address and line if the view is by address.
struct row_names branch_names(const Branches *branches, uint32_t id, int end);

struct branch_counts {
	int64_t count, mispredicted;
	double share, cycles;
	double average_cycles; // NAN if the CPU timed none
};

struct branch_figures {
	struct branch_counts sides[SIDES];
	// The delta, ratio or weighted difference, or the change in average cycles; NAN if there is
	// none. The records of one sample are not independent, so no test of noise is claimed.
	double change;
};

struct branch_figures branch_figures(const Branches *branches, uint32_t id, uint32_t class);
