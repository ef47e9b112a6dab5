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

// Starts out zeroed, and may be filled again and again.
typedef struct {
	// Callers fewest first; callees most first, with the [self] line among them. Lines below
	// the query's threshold are left out, but count in the totals.
	GArray *lines[BLOCK_SIDES];
	struct amount *totals[BLOCK_SIDES]; // by column
} CallBlock;

void call_block_clear(CallBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallBlock, call_block_clear)

struct arc {
	row_id caller, callee;
	const struct amount *amounts; // by column
};

typedef struct {
	const Table *table;
	Interner *entries;
	Groups *by_block[BLOCK_SIDES]; // entries, by the position of their block's row
	bool quotes;
	size_t arc_count;
} CallGraph;

CallGraph *callgraph_new(const Table *table, GError **error);
void callgraph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, callgraph_free)

// Fills the block and returns it. Any thread may ask.
const CallBlock *callgraph_block(const CallGraph *graph, row_id row, CallBlock *block);

// The arcs that stand as a line in some shown block, each once, by the caller's and then the
// callee's position. The caller frees the array.
GArray *callgraph_shown_arcs(const CallGraph *graph);
