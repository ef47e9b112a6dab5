#include "lists.h"

#include "analysis/sections.h"
#include "packing.h"

#include <math.h>

// Amounts that had to be copied, because they were valid only while they were visited.
struct kept {
	const Table *table;
	Sums *sums;
};

static struct measure kept_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct kept *kept = items;
	return table_measure(kept->table, sums_of(kept->sums, index), class);
}

// The targets of the lines that name no row, as in data.js.
enum { SELF_TARGET = -1, REST_TARGET = -2 };

struct calls {
	const View *view;
	GArray *amounts, *owners, *targets; // by line; an owner is the position of the block's row
	// By position: what its lines are shares of, and what the listed ones leave of their total.
	Sums *wholes, *rests;
	Subtotal listed; // of the list at hand
};

static struct measure call_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct calls *calls = items;
	const Table *table = calls->view->table;
	uint32_t owner = g_array_index(calls->owners, uint32_t, index);
	struct line line = {
		.kind = LINE_CALLEE,
		.parts = g_array_index(calls->targets, int32_t, index) == REST_TARGET
				 ? sums_of(calls->rests, owner)
				 : g_array_index(calls->amounts, struct amounts, index),
		.wholes = sums_of(calls->wholes, owner),
	};
	struct measure measure = line_figures(calls->view, &line, class).self;
	measure.base.unlisted = measure.base.weight == 0 && is_cut(table, class, SIDE_BASELINE);
	measure.change.marked &= !measure.base.unlisted;
	return measure;
}

static void add_line(struct calls *calls, uint32_t owner, int32_t target, struct amounts amounts)
{
	g_array_append_val(calls->owners, owner);
	g_array_append_val(calls->targets, target);
	g_array_append_val(calls->amounts, amounts);
}

// Adds a line for what a threshold, a cut report or -i leaves out of a list, if that is anything.
static void add_rest(struct calls *calls, uint32_t owner, struct amounts totals)
{
	const double rounding = 1e-9; // of a sum of weights
	bool has_rest = false;
	for (uint32_t i = 0; i < totals.count; i++) {
		uint32_t series = amounts_series(totals, i);
		struct amount rest = totals.values[i], listed = calls->listed.by_series[series];
		amount_add(&rest, (struct amount){ -listed.samples, -listed.weight });
		if (!rest.samples && fabs(rest.weight) <= rounding * fabs(totals.values[i].weight))
			continue;
		sums_add(calls->rests, owner, series, rest);
		has_rest = true;
	}
	if (has_rest)
		add_line(calls, owner, REST_TARGET, (struct amounts){ 0 });
}

static void add_list(struct calls *calls, uint32_t owner, const GArray *lines,
		     struct amounts totals)
{
	const View *view = calls->view;
	const ExportedRows *exported = view->page_data->exported;
	subtotal_start(&calls->listed, view->scope->classes);
	for_each_in(const struct call_line, line, lines) {
		if (!is_exported(exported, line->row))
			continue;
		add_line(calls, owner,
			 line->is_self ? SELF_TARGET : (int32_t)exported->positions[line->row],
			 line->amounts);
		subtotal_add_all(&calls->listed, line->amounts);
	}
	add_rest(calls, owner, totals);
	sums_add_all(calls->wholes, owner,
		     view->scope->query->global_percent ? table_wholes(view->table) : totals);
}

void pack_calls(Writer *out, const char *name, const View *view, enum direction direction)
{
	const Scope *scope = view->scope;
	const GArray *rows = view->page_data->exported->rows;
	g_autoptr(GArray) amounts = array_of(struct amounts);
	g_autoptr(GArray) owners = array_of(uint32_t);
	g_autoptr(GArray) targets = array_of(int32_t);
	g_autoptr(Sums) wholes = sums_new(scope->classes->series_count, rows->len);
	g_autoptr(Sums) rests = sums_new(scope->classes->series_count, rows->len);
	struct calls calls = { view, amounts, owners, targets, wholes, rests, { 0 } };
	g_auto(CallBlock) block = { 0 };
	pack_open(out, name, '{');
	pack_open(out, "counts", '[');
	for (uint32_t position = 0; position < rows->len; position++) {
		uint32_t first = targets->len;
		callgraph_fill(view->graph, g_array_index(rows, row_id, position), direction,
			       &block);
		add_list(&calls, position, block.lines[direction], block.totals[direction]);
		pack_number(out, NULL, targets->len - first);
	}
	pack_close(out, ']');
	subtotal_clear(&calls.listed);
	sums_finish(wholes, rows->len);
	sums_finish(rests, rows->len);
	pack_numbers(out, "targets", targets);
	pack_figures(out, "figures", scope, targets->len, call_measure, &calls);
	pack_figures(out, "wholes", scope, rows->len, kept_measure,
		     &(struct kept){ view->table, wholes });
	pack_close(out, '}');
}

struct chosen_links {
	const Arcs *links;
	const ExportedRows *exported; // of the table that they lead to
	GArray *ids;
};

static struct measure chosen_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct chosen_links *chosen = items;
	return arc_measure(chosen->links, g_array_index(chosen->ids, uint32_t, index), class);
}

static uint32_t target_of(const struct chosen_links *chosen, uint32_t id)
{
	return chosen->exported->positions[arc_at(chosen->links, id)->ends[CALLEES]];
}

static int compare_targets(const void *left, const void *right, void *chosen)
{
	return COMPARE(target_of(chosen, *(const uint32_t *)left),
		       target_of(chosen, *(const uint32_t *)right));
}

void pack_links(Writer *out, const char *name, const View *view, const Arcs *links,
		const GArray *rows)
{
	g_autoptr(GArray) ids = array_of(uint32_t);
	struct chosen_links chosen = { links, view->page_data->exported, ids };
	pack_open(out, name, '{');
	pack_open(out, "counts", '[');
	for_each_in(const row_id, row, rows) {
		uint32_t first = ids->len;
		for (uint32_t i = 0; i < group_size(links->by_row[CALLEES], *row); i++) {
			uint32_t id = group_members(links->by_row[CALLEES], *row)[i];
			if (target_of(&chosen, id) != NO_ID)
				g_array_append_val(ids, id);
		}
		uint32_t count = ids->len - first;
		pack_number(out, NULL, count);
		// Their ids depend on how threads were scheduled, and the page must not.
		qsort_r((uint32_t *)ids->data + first, count, sizeof(uint32_t), compare_targets,
			&chosen);
	}
	pack_close(out, ']');
	pack_open(out, "targets", '[');
	for_each_in(const uint32_t, id, ids)
		pack_number(out, NULL, target_of(&chosen, *id));
	pack_close(out, ']');
	pack_figures(out, "figures", view->scope, ids->len, chosen_measure, &chosen);
	pack_close(out, '}');
}
