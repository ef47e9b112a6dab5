#include "analysis/totals.h"

#include "arc_children.h"
#include "cut_reports.h"
#include "cycles.h"
#include "pasted.h"
#include "scan.h"

// As in opreport, -i and -e shrink the total. But children include the samples of excluded symbols,
// and a comparison must not judge a few rows by their own total.
static bool total_shrinks(const struct query *query)
{
	return !query->ranks_by_children && query->comparison != COMPARE_BASELINE;
}

// `leaf` is NO_ID for samples that are in no row.
static void add_to_wholes(Totals *totals, const struct scan *scan, row_id leaf)
{
	const Rows *rows = totals->rows;
	const Scope *scope = rows->scope;
	const struct record *record = &scan->record;
	bool included = leaf == NO_ID
				? !has_any(scope->query->include)
				: !scope->selection->excluded || !row_at(rows, leaf)->excluded;
	bool is_unlisted = leaf == NO_ID || (record->depth && rows->keys.grain != GRAIN_NONE &&
					     is_unlisted_frame(scope->profile, record->frames[0]));
	amount_add(&totals->selected[scan->series], record->amount);
	if (included)
		amount_add(&totals->included[scan->series], record->amount);
	if (is_unlisted && (included || !total_shrinks(scope->query)))
		amount_add(&totals->unlisted[scan->series], record->amount);
}

// `stamps` is by row.
static void add_to_children(Totals *totals, const struct scan *scan, owner_id owner,
			    uint32_t *stamps)
{
	enum { AT_ONCE = 64 };
	const struct record *record = &scan->record;
	const struct amount amount = record->amount;
	const uint32_t serial = scan->serial, series = scan->series;
	for (uint32_t start = 0; start < record->depth; start += AT_ONCE) {
		row_id found[AT_ONCE];
		struct record some = { .frames = record->frames + start,
				       .depth = MIN(AT_ONCE, record->depth - start) };
		rows_of_frames(totals->rows, owner, &some, found);
		// Whether a row is new could not be predicted, so that takes no branch.
		unsigned count = 0;
		for (uint32_t i = 0; i < some.depth; i++) {
			row_id row = found[count] = found[i];
			count += first_in_stack(&stamps[row], serial);
		}
		for (unsigned i = 0; i < count; i++)
			sums_add(totals->children, found[i], series, amount);
	}
}

static void add_stack(Totals *totals, const struct scan *scan, uint32_t *stamps)
{
	const Rows *rows = totals->rows;
	const struct record *record = &scan->record;
	owner_id owner = rows_owner_of(rows, record->head.context);
	row_id leaf = record->depth ? rows_of_frame(rows, owner, record->frames[0])
				    : rows_find(rows, owner, NO_ID);
	add_to_wholes(totals, scan, leaf);
	if (leaf == NO_ID)
		return;
	sums_add(totals->self, leaf, scan->series, record->amount);
	if (totals->children && record->depth)
		add_to_children(totals, scan, owner, stamps);
	else if (totals->children)
		sums_add(totals->children, leaf, scan->series, record->amount);
}

// What one thread adds up of its slice of the records.
struct part {
	const Rows *rows;
	bool with_children;
	struct scan scan;
	Totals *totals;
	GArray *calls; // struct call, of the arcs that came without stacks
};

static void add_part(void *parts, size_t index, unsigned worker)
{
	(void)worker;
	struct part *part = (struct part *)parts + index;
	const Rows *rows = part->rows;
	uint32_t count = rows_count(rows), width = rows->scope->classes->series_count;
	Totals *totals = part->totals = g_new(Totals, 1);
	*totals = (Totals){ .rows = rows,
			    .self = sums_new(width, count),
			    .children = part->with_children ? sums_new(width, count) : NULL,
			    .selected = scope_new_amounts(rows->scope),
			    .included = scope_new_amounts(rows->scope),
			    .unlisted = scope_new_amounts(rows->scope),
			    .most_hidden = scope_new_amounts(rows->scope) };
	g_autofree uint32_t *stamps = g_new0(uint32_t, totals->children ? count + 1 : 1);
	for (struct scan scan = part->scan; scan_next(&scan);) {
		const struct record *record = &scan.record;
		if (record->head.kind == RECORD_STACK)
			add_stack(totals, &scan, stamps);
		if (record->head.kind == RECORD_ARC && totals->children)
			add_arc_to_children(totals, &scan, part->calls);
	}
}

static void merge_sums(Sums *sums, Sums *part, uint32_t count)
{
	sums_finish(part, count);
	for (row_id row = 0; row < count; row++)
		sums_add_all(sums, row, sums_of(part, row));
}

// Frees `other`.
static void merge_part(struct part *first, struct part *other)
{
	const Scope *scope = first->rows->scope;
	Totals *totals = first->totals;
	merge_sums(totals->self, other->totals->self, rows_count(first->rows));
	if (totals->children)
		merge_sums(totals->children, other->totals->children, rows_count(first->rows));
	amounts_add_to(totals->selected, scope_amounts(scope, other->totals->selected));
	amounts_add_to(totals->included, scope_amounts(scope, other->totals->included));
	amounts_add_to(totals->unlisted, scope_amounts(scope, other->totals->unlisted));
	g_array_append_vals(first->calls, other->calls->data, other->calls->len);
	totals_free(other->totals);
	g_array_unref(other->calls);
}

static struct part add_records(const Rows *rows, bool with_children)
{
	const Scope *scope = rows->scope;
	// Each slice has sums of its own, which must be few beside its records.
	size_t cells = (size_t)rows_count(rows) * scope->classes->series_count;
	unsigned count =
		slices_for(scope_record_slices(scope), scope_records(scope)->count, 2 * cells + 1);
	g_autofree struct part *parts = g_new(struct part, count);
	for (unsigned i = 0; i < count; i++)
		parts[i] = (struct part){ rows, with_children, scan_slice(scope, i, count), NULL,
					  array_of(struct call) };
	parallel_for(count, count, add_part, parts);
	for (unsigned i = 1; i < count; i++)
		merge_part(parts, &parts[i]);
	return *parts;
}

static void finish_children(Totals *totals, GArray *calls)
{
	const Rows *rows = totals->rows;
	add_stated_children(totals, calls);
	settle_arc_children(totals, calls);
	sums_finish(totals->children, rows_count(rows));
	// Only sums of arcs, and stated children of several functions, can count a sample twice.
	if (!calls->len && grain_has_symbols(rows->keys.grain))
		return;
	sums_cap(totals->children, rows_count(rows), scope_amounts(rows->scope, totals->selected));
}

static struct amounts find_wholes(Totals *totals)
{
	const Scope *scope = totals->rows->scope;
	const struct query *query = scope->query;
	bool shrinks =
		total_shrinks(query) || (scope->selection->excluded && !query->ranks_by_children &&
					 paste_has_passed_filters(totals));
	const struct amount *all = shrinks ? totals->included : totals->selected;
	if (scope->query->global_percent)
		all = scope->classes->everything;
	subtotal_start(&totals->wholes, scope->classes);
	subtotal_add_all(&totals->wholes, scope_amounts(scope, all));
	return subtotal_amounts(&totals->wholes);
}

static struct yardstick yardstick_of(const Totals *totals, struct amounts wholes, const Sums *sums)
{
	const Rows *rows = totals->rows;
	const Scope *scope = rows->scope;
	uint32_t count = rows_count(rows);
	return (struct yardstick){
		scope, wholes,
		count, sums && scope->by_cost ? sums_total_weight(sums, count) : 0,
		false, is_one_recording(totals)
	};
}

Totals *totals_new(const Rows *rows, bool with_children)
{
	struct part whole = add_records(rows, with_children);
	Totals *totals = whole.totals;
	sums_finish(totals->self, rows_count(rows));
	if (with_children)
		finish_children(totals, whole.calls);
	g_array_unref(whole.calls);
	bound_missing_rows(totals);
	struct amounts wholes = find_wholes(totals);
	totals->of_self = yardstick_of(totals, wholes, totals->self);
	totals->of_children = yardstick_of(totals, wholes, totals->children);
	const struct query *query = rows->scope->query;
	bool shrinks =
		!query->children && query->comparison != COMPARE_BASELINE && !query->global_percent;
	totals->own_wholes =
		shrinks ? scope_amounts(rows->scope, totals->included) : totals->of_self.totals;
	return totals;
}

void totals_free(Totals *totals)
{
	sums_free(totals->self);
	g_clear_pointer(&totals->children, sums_free);
	g_free(totals->selected);
	g_free(totals->included);
	g_free(totals->unlisted);
	g_free(totals->most_hidden);
	g_free(totals->is_merged);
	subtotal_clear(&totals->wholes);
	g_free(totals);
}

bool has_negative_amounts(const Totals *totals)
{
	for (row_id row = 0; row < rows_count(totals->rows); row++) {
		struct amounts self = sums_of(totals->self, row);
		for (uint32_t i = 0; i < self.count; i++) {
			if (self.values[i].weight < 0)
				return true;
		}
	}
	return false;
}
