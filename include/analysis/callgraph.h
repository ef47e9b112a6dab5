// The call graph builder. It gives each row a block: its callers, its own samples and its callees.
#pragma once

#include "analysis/arcs.h"
#include "analysis/table.h"

// In the arcs that a block lists, these may stand in place of a row as the far end.
#define HIDDEN_LINES NO_ID    // what the lines that the input does not show add up to
#define SELF_LINE (NO_ID - 1) // marks the place of the [self] line among the callees

typedef struct {
	const Table *table;
	Arcs *arcs; // its yardstick is that of the lines of all blocks
	// What blocks list in each direction: `arcs` itself, unless the input has blocks of its
	// own.
	Arcs *listed[DIRECTIONS];
	// Equal lines stay in the order of their arcs, and only SELF_LINE gives a block that line.
	bool keeps_order;
} CallGraph;

CallGraph *callgraph_new(const Table *table, GError **error);
void callgraph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, callgraph_free)

struct call_line {
	row_id row;
	location_id site; // see struct arc
	bool is_self;
	struct amounts amounts;
	double weights[SIDES]; // in the first class
	uint32_t order;        // settles ties
};

// Starts out zeroed, and may be filled again and again.
typedef struct {
	// Callers fewest first; callees most first, with the [self] line among them. Lines below
	// the query's threshold are left out, but count in the totals.
	GArray *lines[DIRECTIONS];
	struct amounts totals[DIRECTIONS];
	Subtotal subtotals[DIRECTIONS]; // which those borrow from
} CallBlock;

void call_block_clear(CallBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallBlock, call_block_clear)

// Fills the block and returns it. Any thread may ask.
const CallBlock *callgraph_block(const CallGraph *graph, row_id row, CallBlock *block);

// The same for only one of its lists.
void callgraph_fill(const CallGraph *graph, row_id row, enum direction direction, CallBlock *block);

// The ids of the arcs that stand as a line in some shown block, each once, by the caller's and then
// the callee's position. The caller frees the array.
GArray *callgraph_shown_arcs(const CallGraph *graph);

// The line that a site stands for; unknown for NO_ID.
static inline struct source_line site_line(const Scope *scope, location_id site)
{
	return site == NO_ID ? (struct source_line){ 0 }
			     : identity_of_line(scope->identities, scope->profile, site);
}
