#include "analysis/callgraph.h"

#include "base/pages.h"
#include "base/parallel.h"
#include "usual_callees.h"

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

static struct entry *entry_of_value(void *value)
{
	return (struct entry *)((char *)value - offsetof(struct entry, stamp));
}

static struct entry *entry_for(CallGraph *graph, row_id caller, row_id callee)
{
	row_id ends[] = { caller, callee };
	return entry_of_value(interner_put(graph->entries, ends, sizeof ends));
}

static struct amount *line_amounts(const CallGraph *graph, struct entry *entry,
				   enum block_side side)
{
	return entry->amounts + (graph->quotes ? (size_t)(side + 1) * graph->table->columns : 0);
}

// Arcs are looked up many at a time, so that their cache misses overlap.
struct batch {
	Interner *entries;
	struct usual_callees *usual; // by row; may be NULL
	unsigned count;
	row_id ends[INTERNER_BATCH][BLOCK_SIDES];
	struct span keys[INTERNER_BATCH];
	struct sighting {
		struct amount amount;
		uint32_t serial, column;
		bool is_quoted;
	} sightings[INTERNER_BATCH];
};

static void add_batch(const CallGraph *graph, struct batch *batch)
{
	void *values[INTERNER_BATCH];
	interner_put_many(batch->entries, batch->keys, batch->count, values);
	for (unsigned i = 0; i < batch->count; i++) {
		struct entry *entry = entry_of_value(values[i]);
		const struct sighting *seen = &batch->sightings[i];
		// However often an arc recurs, it counts once in a sample.
		if (entry->stamp == seen->serial)
			continue;
		entry->stamp = seen->serial;
		entry->is_arc = true;
		amount_add(&entry->amounts[seen->column], seen->amount);
		for (enum block_side side = 0; side < BLOCK_SIDES && !seen->is_quoted; side++) {
			entry->listed[side] = true;
			if (graph->quotes)
				amount_add(&line_amounts(graph, entry, side)[seen->column],
					   seen->amount);
		}
	}
	batch->count = 0;
}

static void queue_arc(const CallGraph *graph, struct batch *batch, row_id caller, row_id callee,
		      struct sighting seen)
{
	row_id *ends = batch->ends[batch->count];
	ends[CALLERS] = caller;
	ends[CALLEES] = callee;
	batch->keys[batch->count] = (struct span){ (const char *)ends, sizeof *batch->ends };
	batch->sightings[batch->count] = seen;
	if (++batch->count == INTERNER_BATCH)
		add_batch(graph, batch);
}

static void add_stack(const CallGraph *graph, const struct record *record, uint32_t serial,
		      uint32_t column, struct batch *batch)
{
	image_id application = table_application(graph->table, record->head.context);
	struct sighting seen = { record->amount, serial, column,
				 record->head.flags & RECORD_QUOTED };
	row_id rows[64];
	for (uint32_t first = 0, count; first + 1 < record->depth; first += count - 1) {
		count = MIN(record->depth - first, G_N_ELEMENTS(rows));
		for (uint32_t i = 0; i < count; i++) {
			rows[i] =
				table_row_of(graph->table, application, record->frames[first + i]);
			if (batch->usual)
				prefetch(&batch->usual[rows[i]]);
		}
		for (uint32_t i = 1; i < count; i++) {
			if (!batch->usual || !count_usual_callee(&batch->usual[rows[i]],
								 rows[i - 1], serial, seen.amount))
				queue_arc(graph, batch, rows[i], rows[i - 1], seen);
		}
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
			blocks[id] = entry->listed[side]
					     ? graph->table->positions[entry->ends[!side]]
					     : NO_ID;
		}
		graph->by_block[side] = groups_new(blocks, 1, count, graph->table->rows->count);
	}
	for (uint32_t id = 0; id < count; id++)
		graph->arc_count += entry_at(graph, id)->is_arc;
}

static size_t amounts_per_entry(const CallGraph *graph)
{
	return (graph->quotes ? 1 + BLOCK_SIDES : 1) * (size_t)graph->table->columns;
}

static bool fits_limit(const CallGraph *graph, const Interner *entries, GError **error)
{
	return table_check_size(graph->table,
				entries->count * amounts_per_entry(graph) / graph->table->columns,
				error);
}

// Each share of the records is counted into a table of its own.
struct counting {
	CallGraph *graph;
	GPtrArray *tables;
	struct usual_callees *usual; // by share, then row; may be NULL
};

static void count_share(void *data, size_t share, unsigned worker)
{
	(void)worker;
	const struct counting *counting = data;
	CallGraph *graph = counting->graph;
	const Interner *records = graph->table->profile->records;
	struct batch batch = { .entries = share ? counting->tables->pdata[share] : graph->entries };
	if (counting->usual)
		batch.usual = counting->usual + share * graph->table->rows->count;
	uint32_t end = (uint32_t)(records->count * (uint64_t)(share + 1) / counting->tables->len);
	for (uint32_t id = (uint32_t)(records->count * (uint64_t)share / counting->tables->len);
	     id < end; id++) {
		struct record record = records_get(records, id);
		uint32_t column = graph->table->column_of[record.head.context];
		if (column == NO_ID || !record.depth)
			continue;
		if (record.head.kind == RECORD_STACK || record.head.kind == RECORD_ARC)
			add_stack(graph, &record, id + 1, column, &batch);
		else if (record.head.kind == RECORD_CALLER_LINE ||
			 record.head.kind == RECORD_CALLEE_LINE)
			add_line(graph, &record, id + 1, column);
		if (id % 64 == 0 && !fits_limit(graph, batch.entries, NULL))
			break;
	}
	add_batch(graph, &batch);
}

static void merge_entries(CallGraph *graph, const Interner *other)
{
	struct span keys[INTERNER_BATCH];
	void *values[INTERNER_BATCH];
	for (uint32_t first = 0; first < other->count; first += INTERNER_BATCH) {
		uint32_t count = MIN(INTERNER_BATCH, other->count - first);
		for (uint32_t i = 0; i < count; i++)
			keys[i] = (struct span){ interner_key(other, first + i),
						 offsetof(struct entry, stamp) };
		interner_put_many(graph->entries, keys, count, values);
		for (uint32_t i = 0; i < count; i++) {
			struct entry *entry = entry_of_value(values[i]);
			entry->is_arc = entry->listed[CALLERS] = entry->listed[CALLEES] = true;
			amounts_add(entry->amounts, ((const struct entry *)keys[i].at)->amounts,
				    graph->table->columns);
		}
	}
}

static void merge_usual_callees(const struct counting *counting)
{
	CallGraph *graph = counting->graph;
	struct batch batch = { .entries = graph->entries };
	size_t rows = graph->table->rows->count;
	for (row_id row = 0; row < rows; row++) {
		for (uint32_t share = 0; share < counting->tables->len; share++) {
			const struct usual_callees *usual = &counting->usual[share * rows + row];
			for (unsigned i = 0; i < USUAL_CALLEES && usual->callees[i]; i++)
				queue_arc(graph, &batch, row, usual->callees[i] - 1,
					  (struct sighting){ .amount = usual->amounts[i],
							     .serial = MOST_SERIALS + 1 + share });
		}
	}
	add_batch(graph, &batch);
}

CallGraph *callgraph_new(const Table *table, GError **error)
{
	enum { WORTH_A_THREAD = 20000 };
	g_autoptr(CallGraph) graph = g_new0(CallGraph, 1);
	graph->table = table;
	graph->quotes = table_holds(table, HOLDS_QUOTED_LINES);
	size_t value_size = sizeof(struct entry) - offsetof(struct entry, stamp) +
			    amounts_per_entry(graph) * sizeof(struct amount);
	graph->entries = interner_new(value_size);
	// Arcs are all different, and gain nothing; and a report's lines must keep their order.
	bool only_stacks = !table_holds(table, HOLDS_ARCS | HOLDS_QUOTED_LINES);
	unsigned shares = only_stacks ? MIN(table->query->jobs,
					    table->profile->records->count / WORTH_A_THREAD)
				      : 1;
	g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)interner_free);
	for (unsigned i = 0; i < MAX(shares, 1); i++)
		g_ptr_array_add(tables, i ? interner_new(value_size) : NULL);
	struct counting counting = { graph, tables, NULL };
	size_t records = table->profile->records->count,
	       lines = (size_t)tables->len * table->rows->count;
	if (only_stacks && table->columns == 1 && records >= lines && records <= MOST_SERIALS)
		counting.usual = pages_new(lines * sizeof *counting.usual);
	parallel_for(tables->len, tables->len, count_share, &counting);
	if (counting.usual) {
		merge_usual_callees(&counting);
		pages_free(counting.usual, lines * sizeof *counting.usual);
	}
	for (unsigned i = 1; i < tables->len && fits_limit(graph, graph->entries, NULL); i++)
		merge_entries(graph, tables->pdata[i]);
	if (!fits_limit(graph, graph->entries, error))
		return NULL;
	g_ptr_array_set_size(tables, 0);
	index_entries(graph);
	return g_steal_pointer(&graph);
}

void callgraph_free(CallGraph *graph)
{
	for (enum block_side side = 0; side < BLOCK_SIDES; side++)
		g_clear_pointer(&graph->by_block[side], groups_free);
	interner_free(graph->entries);
	g_free(graph);
}

void call_block_clear(CallBlock *block)
{
	for (enum block_side side = 0; side < BLOCK_SIDES; side++) {
		g_clear_pointer(&block->lines[side], g_array_unref);
		g_free(block->totals[side]);
	}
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

// Blocks are mostly asked for in order, so the entries behind this one are needed next.
static void prefetch_entries(const CallGraph *graph, const Groups *groups, uint32_t member)
{
	enum { AHEAD = 8 };
	if (member + 2 * AHEAD >= groups->starts[graph->table->rows->count])
		return;
	prefetch(&graph->entries->keys[groups->members[member + 2 * AHEAD]]);
	const struct entry *entry = entry_at(graph, groups->members[member + AHEAD]);
	prefetch(entry);
	prefetch(entry->amounts + 1);
}

static void gather_lines(const CallGraph *graph, row_id row, enum block_side side, CallBlock *block)
{
	const Table *table = graph->table;
	const Groups *groups = graph->by_block[side];
	struct amount *totals = block->totals[side] =
		block->totals[side] ?: g_new(struct amount, table->columns);
	GArray *lines = block->lines[side] =
		block->lines[side] ?: g_array_sized_new(false, false, sizeof(struct call_line), 1);
	uint32_t first = groups->starts[table->positions[row]],
		 end = groups->starts[table->positions[row] + 1];
	struct call_line *out = (void *)g_array_set_size(lines, end - first + 1)->data;
	unsigned count = 0;
	memset(totals, 0, table->columns * sizeof *totals);
	struct call_line self = { row, true, table_self(table, row), UINT64_MAX };
	bool has_self = side == CALLEES && table_row(table, row)->facts & ROW_MEASURED;
	for (uint32_t i = first; i < end; i++) {
		prefetch_entries(graph, groups, i);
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
			out[count++] =
				(struct call_line){ entry->ends[side], false, amounts,
						    order | table_position(table,
									   entry->ends[side]) };
	}
	if (side == CALLEES)
		amounts_add(totals, self.amounts, table->columns);
	if (has_self)
		out[count++] = self;
	struct line_order order = { side == CALLERS ? 1 : -1,
				    table_compares(table) ? table->class_count : 0 };
	if (count > 1)
		qsort_r(out, count, sizeof *out, compare_lines, &order);

	unsigned kept = 0;
	for (unsigned i = 0; i < count; i++) {
		if (table_reaches(table, out[i].amounts, totals, table->query->threshold))
			out[kept++] = out[i];
	}
	// As in opreport, callers none of which reaches the threshold are all kept.
	g_array_set_size(lines, kept || side == CALLEES ? kept : count);
}

const CallBlock *callgraph_block(const CallGraph *graph, row_id row, CallBlock *block)
{
	gather_lines(graph, row, CALLERS, block);
	gather_lines(graph, row, CALLEES, block);
	return block;
}

static int compare_arcs(const void *left, const void *right, void *table)
{
	const struct arc *a = left, *b = right;
	return COMPARE(table_position(table, a->caller), table_position(table, b->caller))
		       ?: COMPARE(table_position(table, a->callee),
				  table_position(table, b->callee));
}

GArray *callgraph_shown_arcs(const CallGraph *graph)
{
	GArray *arcs = array_of(struct arc);
	g_autofree bool *taken = g_new0(bool, graph->entries->count + 1);
	for_each_in(const row_id, row, graph->table->shown) {
		g_auto(CallBlock) room = { 0 };
		const CallBlock *block = callgraph_block(graph, *row, &room);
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
	g_array_sort_with_data(arcs, compare_arcs, (void *)graph->table);
	return arcs;
}
