// Call trees, walked without being built: the stacks that share a node are split by their next
// frame, so a branch below the threshold costs nothing.
#pragma once

#include "analysis/groups.h"
#include "analysis/table.h"

typedef struct Paths Paths;

// All stacks of the table, as rows.
Paths *paths_new(Table *table);
void paths_free(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

// The amounts are by column, and valid during the visit.
struct tree_node {
	row_id row;            // NO_ID for the root
	uint32_t depth;        // 0 for the root
	bool is_last, is_only; // among the branches of its parent that are walked
	const struct amount *total;
	const struct amount *ending; // the stacks that end here
	const struct amount *pruned; // the branches below the threshold
};

// Called for each node, parents first.
typedef void tree_visitor(void *data, const struct tree_node *node);

// The tree of all stacks from their outermost frames, with branches in the order of their names.
// Stacks whose leaf is excluded are left out. The threshold is a percentage of the total.
void paths_walk_all(Paths *paths, double threshold, tree_visitor *visit, void *data);

// The query's tree under one shown row, with the heaviest branch first.
void paths_walk_row(Paths *paths, row_id row, tree_visitor *visit, void *data);
