// The call graph builder: each row's callers, its own samples and its callees, from whole stacks,
// from arcs, or from the lines of an archived report.
#pragma once

#include "analysis/groups.h"
#include "analysis/table.h"

enum block_side { CALLERS, CALLEES, BLOCK_SIDES };

struct call_line {
	row_id row;
	bool is_self;
	const struct amount *amounts; // by column
	uint64_t order;               // settles ties
};

struct call_block {
	// Callers fewest first; callees most first, with the [self] line among them. Lines below
	// the query's threshold are left out, but count in the totals.
	GArray *lines[BLOCK_SIDES];
	struct amount *totals[BLOCK_SIDES]; // by column
};

struct arc {
	row_id caller, callee;
	const struct amount *amounts; // by column
};

typedef struct {
	Table *table;
	Interner *entries;
	Groups *by_block[BLOCK_SIDES];
	bool quotes;
	size_t arc_count;
	struct call_block block;
} CallGraph;

CallGraph *callgraph_new(Table *table, GError **error);
void callgraph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, callgraph_free)

// Valid until the next call.
const struct call_block *callgraph_block(CallGraph *graph, row_id row);

// The arcs that stand as a line in some shown block, each once, by the caller's and then the
// callee's position. The caller frees the array.
GArray *callgraph_shown_arcs(CallGraph *graph);
