// The one tree of all stacks, from their roots down, as far as it reaches the query's threshold.
#pragma once

#include "analysis/tree.h"

struct top_down_node {
	row_id row;
	uint32_t depth; // 0 for a root
	bool is_last;   // among the shown children of its parent
	bool continues; // it is its parent's only child, and holds all of it
};

typedef struct {
	GArray *nodes;         // parents first, and of siblings the heaviest
	Sums *self, *children; // by node
	double pruned;         // the share of the first class in branches below the threshold
	struct yardstick of_self, of_children;
} TopDown;

TopDown *top_down_new(const Table *table, Paths *paths, GError **error);
void top_down_free(TopDown *tree);
