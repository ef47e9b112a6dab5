#include "analysis/callgraph.h"

// In place of a row, as the other end of a quoted line.
#define HIDDEN_LINES (NO_ID - 1)
#define SELF_LINE (NO_ID - 2)

// Each entry has amounts for the arc itself and, if the profile quotes reports, for its line
// under either end, as those may differ.
struct entry {
	row_id ends[BLOCK_SIDES]; // caller, callee
	uint32_t stamp;
	bool is_arc, listed[BLOCK_SIDES];
	uint32_t order[BLOCK_SIDES]; // of a quoted line
	struct amount amounts[];
};

static struct entry *entry_at(const CallGraph *graph, uint32_t id)
{
	return interner_key(graph->entries, id);
}

static struct entry *entry_for(CallGraph *graph, row_id caller, row_id callee)
{
	row_id ends[] = { caller, callee };
	return (struct entry *)((char *)interner_put(graph->entries, ends, sizeof ends) -
				sizeof ends);
}

static struct amount *line_amounts(const CallGraph *graph, struct entry *entry,
				   enum block_side side)
{
	return entry->amounts + (graph->quotes ? (size_t)(side + 1) * graph->table->columns : 0);
}

static void add_arc(CallGraph *graph, struct entry *entry, uint32_t column,
		    const struct record *record)
{
	entry->is_arc = true;
	amount_add(&entry->amounts[column], record->amount);
	if (record->head.flags & RECORD_QUOTED)
		return;
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		entry->listed[side] = true;
		if (graph->quotes)
			amount_add(&line_amounts(graph, entry, side)[column], record->amount);
	}
}

// A row mostly has the caller that it had last time, which saves looking the arc up.
struct last_arc {
	struct entry *entry;
	row_id caller;
};

static void add_stack(CallGraph *graph, const struct record *record, uint32_t serial,
		      uint32_t column, struct last_arc *last)
{
	image_id application = table_application(graph->table, record->head.context);
	row_id callee = table_row_of(graph->table, application, record->frames[0]);
	for (uint32_t i = 1; i < record->depth; i++) {
		row_id caller = table_row_of(graph->table, application, record->frames[i]);
		if (!last[callee].entry || last[callee].caller != caller)
			last[callee] =
				(struct last_arc){ entry_for(graph, caller, callee), caller };
		// However often an arc recurs, it counts once in a sample.
		struct entry *entry = last[callee].entry;
		if (entry->stamp != serial) {
			entry->stamp = serial;
			add_arc(graph, entry, column, record);
		}
		callee = caller;
	}
}

static void add_line(CallGraph *graph, const struct record *record, uint32_t serial,
		     uint32_t column)
{
	image_id application = table_application(graph->table, record->head.context);
	enum block_side side = record->head.kind == RECORD_CALLER_LINE ? CALLERS : CALLEES;
	row_id ends[BLOCK_SIDES];
	ends[!side] = table_row_of(graph->table, application, record->frames[0]);
	ends[side] = record->depth == 2 ? table_row_of(graph->table, application, record->frames[1])
		     : record->head.flags & RECORD_SELF_LINE ? SELF_LINE
							     : HIDDEN_LINES;
	struct entry *entry = entry_for(graph, ends[CALLERS], ends[CALLEES]);
	entry->listed[side] = true;
	entry->order[side] = entry->order[side] ?: serial;
	amount_add(&line_amounts(graph, entry, side)[column], record->amount);
}

static void index_entries(CallGraph *graph)
{
	uint32_t count = graph->entries->count;
	g_autofree row_id *blocks = ids_new(count);
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		for (uint32_t id = 0; id < count; id++) {
			const struct entry *entry = entry_at(graph, id);
			blocks[id] = entry->listed[side] ? entry->ends[!side] : NO_ID;
		}
		graph->by_block[side] = groups_new(blocks, 1, count, graph->table->rows->count);
	}
	for (uint32_t id = 0; id < count; id++)
		graph->arc_count += entry_at(graph, id)->is_arc;
}

CallGraph *callgraph_new(Table *table, GError **error)
{
	const Profile *profile = table->profile;
	g_autoptr(CallGraph) graph = g_new0(CallGraph, 1);
	graph->table = table;
	graph->quotes = table_holds(table, HOLDS_QUOTED_LINES);
	size_t sets = graph->quotes ? 1 + BLOCK_SIDES : 1;
	graph->entries = interner_new(sizeof(struct entry) - offsetof(struct entry, stamp) +
				      sets * table->columns * sizeof(struct amount));
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		graph->block.lines[side] = g_array_new(false, false, sizeof(struct call_line));
		graph->block.totals[side] = g_new(struct amount, table->columns);
	}
	g_autofree struct last_arc *last = g_new0(struct last_arc, table->rows->count + 1);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		uint32_t column = table->column_of[record.head.context];
		if (column == NO_ID || !record.depth)
			continue;
		if (record.head.kind == RECORD_STACK || record.head.kind == RECORD_ARC)
			add_stack(graph, &record, id + 1, column, last);
		else if (record.head.kind == RECORD_CALLER_LINE ||
			 record.head.kind == RECORD_CALLEE_LINE)
			add_line(graph, &record, id + 1, column);
		if (!table_check_size(table, graph->entries->count * sets, error))
			return NULL;
	}
	index_entries(graph);
	return g_steal_pointer(&graph);
}

void callgraph_free(CallGraph *graph)
{
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		g_clear_pointer(&graph->by_block[side], groups_free);
		g_array_unref(graph->block.lines[side]);
		g_free(graph->block.totals[side]);
	}
	interner_free(graph->entries);
	g_free(graph);
}

struct line_order {
	int direction;
	uint32_t base; // the first class's baseline column, or 0
};

static int compare_lines(const void *left, const void *right, void *data)
{
	const struct line_order *order = data;
	const struct call_line *a = left, *b = right;
	int by_weight =
		COMPARE(a->amounts[0].weight, b->amounts[0].weight)
			?: COMPARE(a->amounts[order->base].weight, b->amounts[order->base].weight);
	return order->direction * by_weight ?: COMPARE(a->order, b->order);
}

static void gather_lines(CallGraph *graph, row_id row, enum block_side side)
{
	const Table *table = graph->table;
	const Groups *groups = graph->by_block[side];
	struct amount *totals = graph->block.totals[side];
	GArray *lines = graph->block.lines[side];
	struct call_line *out =
		(void *)g_array_set_size(lines, groups->starts[row + 1] - groups->starts[row] + 1)
			->data;
	unsigned count = 0;
	memset(totals, 0, table->columns * sizeof *totals);
	struct call_line self = { row, true, table_self(table, row), UINT64_MAX };
	bool has_self = side == CALLEES && table_row(table, row)->facts & ROW_MEASURED;
	for (uint32_t i = groups->starts[row]; i < groups->starts[row + 1]; i++) {
		struct entry *entry = entry_at(graph, groups->members[i]);
		uint64_t order = (uint64_t)entry->order[side] << 32;
		if (entry->ends[side] == SELF_LINE) {
			has_self = true;
			self.order = order;
			continue;
		}
		const struct amount *amounts = line_amounts(graph, entry, side);
		amounts_add(totals, amounts, table->columns);
		if (entry->ends[side] != HIDDEN_LINES)
			out[count++] = (struct call_line){
				entry->ends[side], false, amounts,
				order | table_row(table, entry->ends[side])->position
			};
	}
	if (side == CALLEES)
		amounts_add(totals, self.amounts, table->columns);
	if (has_self)
		out[count++] = self;
	struct line_order order = { side == CALLERS ? 1 : -1,
				    table_compares(table) ? table->class_count : 0 };
	qsort_r(out, count, sizeof *out, compare_lines, &order);

	unsigned kept = 0;
	for (unsigned i = 0; i < count; i++) {
		if (table_reaches(table, out[i].amounts, totals, table->query->threshold))
			out[kept++] = out[i];
	}
	// As in opreport, callers none of which reaches the threshold are all kept.
	g_array_set_size(lines, kept || side == CALLEES ? kept : count);
}

const struct call_block *callgraph_block(CallGraph *graph, row_id row)
{
	gather_lines(graph, row, CALLERS);
	gather_lines(graph, row, CALLEES);
	return &graph->block;
}

static int compare_arcs(const void *left, const void *right, void *table)
{
	const struct arc *a = left, *b = right;
	return COMPARE(table_row(table, a->caller)->position, table_row(table, b->caller)->position)
		       ?: COMPARE(table_row(table, a->callee)->position,
				  table_row(table, b->callee)->position);
}

GArray *callgraph_shown_arcs(CallGraph *graph)
{
	GArray *arcs = array_of(struct arc);
	g_autofree bool *taken = g_new0(bool, graph->entries->count + 1);
	for_each_in(const row_id, row, graph->table->shown) {
		const struct call_block *block = callgraph_block(graph, *row);
		for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
			for_each_in(const struct call_line, line, block->lines[side]) {
				row_id ends[BLOCK_SIDES];
				ends[side] = line->row;
				ends[!side] = *row;
				uint32_t id = line->is_self ? NO_ID
							    : interner_find(graph->entries, ends,
									    sizeof ends);
				if (id == NO_ID || taken[id])
					continue;
				taken[id] = true;
				struct arc arc = { ends[CALLERS], ends[CALLEES],
						   entry_at(graph, id)->amounts };
				g_array_append_val(arcs, arc);
			}
		}
	}
	g_array_sort_with_data(arcs, compare_arcs, graph->table);
	return arcs;
}
