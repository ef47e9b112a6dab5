// Where an arc is the cost of its calls, one that recurs within itself counts a sample once for
// each depth. No stacks tell how often, so it is bounded by what its ends have.
#include "../arc_children.h"
#include "../cycles.h"
#include "analysis/arc_counter.h"

static bool has_call_costs(const Profile *profile, const struct record *record)
{
	return record->depth &&
	       profile->holds[context_side(profile, record->head.context)] & HOLDS_CALL_COSTS;
}

// The rows' children, whether or not the view shows them. Sides with stacks have none here.
static Sums *children_of(const Rows *rows, struct amount *wholes)
{
	const Scope *scope = rows->scope;
	Totals totals = { .rows = rows,
			  .children = sums_new(scope->classes->series_count, rows_count(rows)) };
	g_autoptr(GArray) calls = array_of(struct call);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		if (!has_call_costs(scope->profile, &scan.record))
			continue;
		if (scan.record.head.kind == RECORD_ARC) {
			add_arc_to_children(&totals, &scan, calls);
		} else if (scan.record.head.kind == RECORD_STACK) {
			sums_add(totals.children, record_row(rows, &scan.record, 0), scan.series,
				 scan.record.amount);
			amount_add(&wholes[scan.series], scan.record.amount);
		}
	}
	settle_arc_children(&totals, calls);
	sums_finish(totals.children, rows_count(rows));
	return totals.children;
}

// The pairs of rows between which a call may lie within another such call.
static Interner *find_recurring(const Arcs *arcs, const Sums *children)
{
	const Rows *from = arcs->rows[CALLERS], *to = arcs->rows[CALLEES];
	Interner *pairs = interner_new(0);
	for (struct scan scan = scan_records(to->scope); scan_next(&scan);) {
		const struct record *arc = &scan.record;
		if (arc->head.kind != RECORD_ARC || !has_call_costs(to->scope->profile, arc))
			continue;
		row_id caller = record_row(to, arc, 1), callee = record_row(to, arc, 0);
		bool on_cycle = sums_of(children, caller).bound == AT_MOST &&
				(to->keys.grain != GRAIN_SYMBOL ||
				 sums_of(children, callee).bound == AT_MOST);
		row_id ends[] = { record_row(from, arc, 1), callee };
		if (arc->head.flags & RECORD_REENTERS || caller == callee || on_cycle)
			interner_add(pairs, ends, sizeof ends);
	}
	return pairs;
}

static void cap(Sums *sums, uint32_t arc, struct amounts most)
{
	for (uint32_t i = 0; i < most.count; i++) {
		struct amount *cost = sums_cell(sums, arc, amounts_series(most, i));
		if (most.values[i].weight > 0 && most.values[i].weight < cost->weight)
			*cost = most.values[i];
	}
}

void bound_recursive_arcs(Arcs *arcs)
{
	const Rows *rows = arcs->rows[CALLEES];
	uint32_t width = rows->scope->classes->series_count;
	g_autofree struct amount *wholes = g_new0(struct amount, width);
	g_autoptr(Sums) children = children_of(rows, wholes);
	g_autoptr(Interner) recurring = find_recurring(arcs, children);
	for (uint32_t id = 0; recurring->count && id < arcs_count(arcs); id++) {
		const struct arc *arc = arc_at(arcs, id);
		if (interner_find(recurring, arc->ends, sizeof arc->ends) == NO_ID)
			continue;
		sums_loosen(arcs->sums, id, AT_MOST);
		cap(arcs->sums, id, dense_amounts(wholes, width));
		// A call leads to a function's first line, which has less than the call.
		for (enum direction end = 0; rows->keys.grain == GRAIN_SYMBOL && end < DIRECTIONS;
		     end++) {
			if (arcs->rows[end] == rows)
				cap(arcs->sums, id, sums_of(children, arc->ends[end]));
		}
	}
}
