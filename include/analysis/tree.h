// Call trees, walked without being built: the stacks that share a node are split by their next
// frame, so a subtree below the threshold costs nothing.
#pragma once

#include "analysis/table.h"

typedef struct Paths Paths;

// All stacks of the table, as rows. Commands, processes, threads and CPUs that the rows tell apart
// are their outermost frames. One thread at a time may walk them.
Paths *paths_new(const Table *table);
void paths_free(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

// How many different stacks have samples in the first class.
uint32_t paths_count_stacks(const Paths *paths);

struct leaving_stack {
	context_id context;
	struct amount amount;
};

// The amounts are valid during the visit.
struct tree_node {
	row_id row;            // NO_ID for the root
	uint32_t depth;        // 0 for the root
	bool is_last, is_only; // among the children of its parent that are walked
	struct amounts total;
	struct amounts ending; // the stacks that end here
	struct amounts pruned; // the children below the threshold
	// With PART_LABELS: the stacks of `ending`, and then those of `pruned`. They may be
	// reordered.
	GArray *leaving;
	unsigned ending_count;
};

// Called for each node, parents first.
typedef void tree_visitor(void *data, const struct tree_node *node);

enum sibling_order { SIBLINGS_BY_NAME, HEAVIEST_FIRST };

// The tree of all stacks from their outermost frames. The threshold is a percentage of the total.
// It holds the samples that the table's rows hold: those whose leaf -i and -e leave or, by
// children, those that pass through a row which they leave.
void paths_walk_all(Paths *paths, double threshold, enum sibling_order order, tree_visitor *visit,
		    void *data);

// The query's tree under one shown row, with the heaviest child first.
void paths_walk_row(Paths *paths, row_id row, tree_visitor *visit, void *data);
