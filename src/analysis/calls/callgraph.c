#include "analysis/callgraph.h"

#include "../pasted.h"

CallGraph *callgraph_new(const Table *table, GError **error)
{
	g_autoptr(CallGraph) graph = g_new0(CallGraph, 1);
	graph->table = table;
	Arcs *arcs = graph->arcs = count_arcs(table->rows, table->rows, error);
	if (!arcs)
		return NULL;
	graph->listed[CALLERS] = graph->listed[CALLEES] = arcs;
	add_stated_calls(graph);
	arcs_finish(arcs);
	// An arc is a line in two blocks, and a row has a [self] line. By cost, the two lines of an
	// arc are one test.
	arcs->yardstick = table->totals->of_self;
	arcs->yardstick.is_of_calls = true;
	arcs->yardstick.count += 2 * (size_t)arcs_count(arcs);
	if (table->scope->by_cost)
		arcs->yardstick.weight += sums_total_weight(arcs->sums, arcs_count(arcs));
	return scope_check_size(table->scope, arcs_count(arcs), error) ? g_steal_pointer(&graph)
								       : NULL;
}

void callgraph_free(CallGraph *graph)
{
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		if (graph->listed[direction] != graph->arcs)
			arcs_free(graph->listed[direction]);
	}
	g_clear_pointer(&graph->arcs, arcs_free);
	g_free(graph);
}

void call_block_clear(CallBlock *block)
{
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		g_clear_pointer(&block->lines[direction], g_array_unref);
		subtotal_clear(&block->subtotals[direction]);
	}
}

static inline void set_line(struct call_line *line, const Scope *scope, row_id row,
			    struct amounts amounts)
{
	line->row = row;
	line->site = NO_ID;
	line->is_self = false;
	line->amounts = amounts;
	for (enum side side = 0; side < SIDES; side++)
		line->weights[side] = side_weight(scope_side(scope, 0, side), amounts);
}

// Puts a row's lines in one direction into `lines`, adds up their total, and returns their number.
static unsigned gather_lines(const CallGraph *graph, row_id row, enum direction direction,
			     struct call_line *lines, Subtotal *totals)
{
	const Table *table = graph->table;
	const Arcs *arcs = graph->listed[direction];
	uint32_t self_order = NO_ID;
	unsigned count = 0;
	const uint32_t *ids = group_members(arcs->by_row[direction], row);
	uint32_t id_count = group_size(arcs->by_row[direction], row);
	for (uint32_t i = 0; i < id_count; i++) {
		uint32_t id = ids[i];
		row_id other = arc_at(arcs, id)->ends[direction];
		if (other == SELF_LINE) {
			self_order = graph->keeps_order ? id : NO_ID;
			continue;
		}
		subtotal_add_all(totals, sums_of(arcs->sums, id));
		if (other == HIDDEN_LINES)
			continue;
		set_line(&lines[count], table->scope, other, sums_of(arcs->sums, id));
		lines[count].site = arc_at(arcs, id)->site;
		lines[count++].order = graph->keeps_order ? id : table_position(table, other);
	}
	if (direction == CALLERS)
		return count;
	struct amounts own = sums_of(table->totals->self, row);
	subtotal_add_all(totals, own);
	if (graph->keeps_order ? self_order == NO_ID : !row_at(table->rows, row)->known)
		return count;
	set_line(&lines[count], table->scope, row, own);
	lines[count].is_self = true;
	lines[count].order = self_order;
	return count + 1;
}

static int compare_lines(const void *left, const void *right, void *direction)
{
	const struct call_line *a = left, *b = right;
	int by_weight = COMPARE(a->weights[SIDE_MAIN], b->weights[SIDE_MAIN])
				?: COMPARE(a->weights[SIDE_BASELINE], b->weights[SIDE_BASELINE]);
	return (*(const enum direction *)direction == CALLERS ? by_weight : -by_weight)
		       ?: COMPARE(a->order, b->order) ?: COMPARE(a->site, b->site);
}

// Most blocks have so few lines that qsort() would take longer to start than to sort.
static void sort_lines(struct call_line *lines, unsigned count, enum direction direction)
{
	enum { FEW = 8 };
	if (count > FEW)
		return qsort_r(lines, count, sizeof *lines, compare_lines, &direction);
	for (unsigned i = 1; i < count; i++) {
		struct call_line line = lines[i];
		unsigned at = i;
		for (; at && compare_lines(&line, &lines[at - 1], &direction) < 0; at--)
			lines[at] = lines[at - 1];
		lines[at] = line;
	}
}

void callgraph_fill(const CallGraph *graph, row_id row, enum direction direction, CallBlock *block)
{
	const Scope *scope = graph->table->scope;
	if (!block->lines[direction])
		block->lines[direction] =
			g_array_sized_new(false, false, sizeof(struct call_line), 1);
	Subtotal *totals = &block->subtotals[direction];
	subtotal_start(totals, scope->classes);
	uint32_t most = group_size(graph->listed[direction]->by_row[direction], row) + 1;
	struct call_line *lines = (void *)g_array_set_size(block->lines[direction], most)->data;
	unsigned count = gather_lines(graph, row, direction, lines, totals), kept = 0;
	block->totals[direction] = subtotal_amounts(totals);
	sort_lines(lines, count, direction);
	double threshold = scope->query->threshold;
	for (unsigned i = 0; threshold > 0 && i < count; i++) {
		if (reaches(scope, lines[i].amounts, block->totals[direction], 0, threshold))
			lines[kept++] = lines[i];
	}
	// As in opreport, if no caller reaches the threshold then all are kept.
	bool keeps_all = threshold == 0 || (!kept && direction == CALLERS);
	g_array_set_size(block->lines[direction], keeps_all ? count : kept);
}

const CallBlock *callgraph_block(const CallGraph *graph, row_id row, CallBlock *block)
{
	callgraph_fill(graph, row, CALLERS, block);
	callgraph_fill(graph, row, CALLEES, block);
	return block;
}

// Of one caller.
static int compare_arcs(const void *left, const void *right, void *data)
{
	const CallGraph *graph = data;
	const struct arc *a = arc_at(graph->arcs, *(const uint32_t *)left);
	const struct arc *b = arc_at(graph->arcs, *(const uint32_t *)right);
	return COMPARE(table_position(graph->table, a->ends[CALLEES]),
		       table_position(graph->table, b->ends[CALLEES]))
		       ?: COMPARE(a->site, b->site);
}

// The arcs that the shown blocks list.
static Interner *find_listed_arcs(const CallGraph *graph)
{
	Interner *listed = interner_new(0);
	g_auto(CallBlock) block = { 0 };
	for_each_in(const row_id, row, table_shown(graph->table)) {
		callgraph_block(graph, *row, &block);
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			for_each_in(const struct call_line, line, block.lines[direction]) {
				struct arc arc = { .site = line->site };
				arc.ends[direction] = line->row;
				arc.ends[!direction] = *row;
				if (!line->is_self)
					interner_add(listed, &arc, sizeof arc);
			}
		}
	}
	return listed;
}

GArray *callgraph_shown_arcs(const CallGraph *graph)
{
	const Table *table = graph->table;
	const Arcs *arcs = graph->arcs;
	bool lists_all = table->scope->query->threshold == 0 && graph->listed[CALLERS] == arcs &&
			 graph->listed[CALLEES] == arcs;
	g_autoptr(Interner) listed = lists_all ? NULL : find_listed_arcs(graph);
	GArray *ids = array_of(uint32_t);
	for_each_in(const row_id, caller, table->ordering->all) {
		uint32_t first = ids->len;
		for (uint32_t i = 0; i < group_size(arcs->by_row[CALLEES], *caller); i++) {
			uint32_t id = group_members(arcs->by_row[CALLEES], *caller)[i];
			const struct arc *arc = arc_at(arcs, id);
			if (listed ? interner_find(listed, arc, sizeof *arc) != NO_ID
				   : table_shows(table, *caller) ||
					     table_shows(table, arc->ends[CALLEES]))
				g_array_append_val(ids, id);
		}
		qsort_r((uint32_t *)ids->data + first, ids->len - first, sizeof(uint32_t),
			compare_arcs, (void *)graph);
	}
	return ids;
}
