#include "analysis/totals.h"

#include "cycles.h"
#include "model/pasted.h"

struct adding {
	Totals *totals;
	const Rows *rows;
	uint32_t *stamps;      // by row: the last record that added to its children
	GArray *calls;         // struct call, of the arcs that came without stacks
	struct amount *stacks; // by series: all samples, whatever -i and -e say
	bool shrinks;          // the total is of what -i and -e leave
};

// As in opreport, -i and -e shrink the total. But children include the samples of excluded symbols,
// and a comparison must not judge a few rows by their own total.
static bool total_shrinks(const struct query *query)
{
	return !query->children && query->comparison != COMPARE_BASELINE;
}

static void add_stack(struct adding *adding, const struct record *record, uint32_t id,
		      uint32_t series)
{
	Totals *totals = adding->totals;
	const Rows *rows = adding->rows;
	owner_id owner = rows_owner_of(rows, record->head.context);
	row_id leaf = record->depth ? rows_of_frame(rows, owner, record->frames[0])
				    : rows_find(rows, owner, NO_ID);
	bool included =
		leaf == NO_ID ? !has_any(rows->scope->query->include)
			      : !rows->scope->selection->excluded || !row_at(rows, leaf)->excluded;
	amount_add(&adding->stacks[series], record->amount);
	if (included)
		amount_add(&totals->included[series], record->amount);
	bool is_unlisted =
		leaf == NO_ID || (record->depth && rows->keys.grain != GRAIN_NONE &&
				  is_unlisted_frame(rows->scope->profile, record->frames[0]));
	if (is_unlisted && (included || !adding->shrinks))
		amount_add(&totals->unlisted[series], record->amount);
	if (leaf == NO_ID)
		return;
	sums_add(totals->self, leaf, series, record->amount);
	if (!totals->children)
		return;
	// A recursive function earns a stack's weight once. Stamping it with the stack's id spares
	// us clearing a set between stacks.
	for (uint32_t i = 0; i < MAX(record->depth, 1); i++) {
		row_id row = i ? rows_of_frame(rows, owner, record->frames[i]) : leaf;
		if (adding->stamps[row] != id) {
			adding->stamps[row] = id;
			sums_add(totals->children, row, series, record->amount);
		}
	}
}

// From arcs alone a function's children are its own samples and its arcs to others.
static void add_arc(struct adding *adding, context_id context, location_id caller,
		    location_id callee, struct amount amount)
{
	const Rows *rows = adding->rows;
	owner_id owner = rows_owner_of(rows, context);
	struct call call = { rows_of_frame(rows, owner, caller),
			     rows_of_frame(rows, owner, callee) };
	if (call.caller == call.callee)
		return;
	sums_add(adding->totals->children, call.caller, scope_series(rows->scope, context), amount);
	g_array_append_val(adding->calls, call);
}

static void add_slice(struct adding *adding, struct slice slice)
{
	const Scope *scope = adding->rows->scope;
	const Interner *records = scope_records(scope);
	for (uint32_t id = slice.start; id < slice.end; id++) {
		struct record record = records_get(records, id);
		uint32_t series = scope_series(scope, record.head.context);
		if (series != NO_ID && record.head.kind == RECORD_STACK)
			add_stack(adding, &record, id, series);
		if (series != NO_ID && record.head.kind == RECORD_ARC && adding->totals->children)
			add_arc(adding, record.head.context, record.frames[1], record.frames[0],
				record.amount);
	}
}

static Totals *empty_totals(const Rows *rows, bool with_children)
{
	const Scope *scope = rows->scope;
	uint32_t count = rows_count(rows), width = scope->classes->series_count;
	Totals *totals = g_new(Totals, 1);
	*totals = (Totals){ .rows = rows,
			    .self = sums_new(width, count),
			    .children = with_children ? sums_new(width, count) : NULL,
			    .upper_bound = with_children ? g_new0(bool, count + 1) : NULL,
			    .included = scope_new_amounts(scope),
			    .unlisted = scope_new_amounts(scope),
			    .most_hidden = scope_new_amounts(scope) };
	return totals;
}

static void adding_start(struct adding *adding, const Rows *rows, bool with_children)
{
	*adding = (struct adding){ empty_totals(rows, with_children),
				   rows,
				   with_children ? ids_new(rows_count(rows)) : NULL,
				   array_of(struct call),
				   scope_new_amounts(rows->scope),
				   total_shrinks(rows->scope->query) };
}

// Frees all but the totals.
static void adding_clear(struct adding *adding)
{
	g_free(adding->stamps);
	g_array_unref(adding->calls);
	g_free(adding->stacks);
}

static void merge_sums(Sums *sums, Sums *part, uint32_t count)
{
	sums_finish(part, count);
	for (row_id row = 0; row < count; row++)
		sums_add_all(sums, row, sums_of(part, row));
}

// Frees the part.
static void merge_adding(struct adding *adding, struct adding *part)
{
	const Scope *scope = adding->rows->scope;
	Totals *totals = adding->totals;
	merge_sums(totals->self, part->totals->self, rows_count(adding->rows));
	if (totals->children)
		merge_sums(totals->children, part->totals->children, rows_count(adding->rows));
	amounts_add_to(totals->included, scope_amounts(scope, part->totals->included));
	amounts_add_to(totals->unlisted, scope_amounts(scope, part->totals->unlisted));
	amounts_add_to(adding->stacks, scope_amounts(scope, part->stacks));
	g_array_append_vals(adding->calls, part->calls->data, part->calls->len);
	totals_free(part->totals);
	adding_clear(part);
}

struct slicing {
	const Rows *rows;
	bool with_children;
	unsigned count;
	struct adding *addings; // by slice
};

static void start_and_add_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct slicing *slicing = data;
	struct adding *adding = &slicing->addings[index];
	adding_start(adding, slicing->rows, slicing->with_children);
	add_slice(adding,
		  slice_of(scope_records(slicing->rows->scope)->count, index, slicing->count));
}

static struct adding add_records(const Rows *rows, bool with_children)
{
	const Scope *scope = rows->scope;
	// Each slice has sums of its own, which must be few beside its records.
	size_t cells = (size_t)rows_count(rows) * scope->classes->series_count;
	unsigned count =
		slices_for(scope_record_slices(scope), scope_records(scope)->count, 2 * cells + 1);
	g_autofree struct adding *addings = g_new(struct adding, count);
	parallel_for(count, count, start_and_add_slice,
		     &(struct slicing){ rows, with_children, count, addings });
	for (unsigned i = 1; i < count; i++)
		merge_adding(addings, &addings[i]);
	return *addings;
}

static void add_statement(struct adding *adding, const struct statement *statement)
{
	const Rows *rows = adding->rows;
	uint32_t series = scope_series(rows->scope, statement->context);
	struct amount amount = weigh(rows->scope->query, statement->amount);
	if (series != NO_ID && statement->kind == STATES_ARC)
		add_arc(adding, statement->context, statement->own, statement->other, amount);
	if (series == NO_ID ||
	    (statement->kind != STATES_CHILDREN && statement->kind != STATES_CHILDREN_AT_MOST))
		return;
	row_id row = rows_of_frame(rows, rows_owner_of(rows, statement->context), statement->own);
	sums_add(adding->totals->children, row, series, amount);
	// The children of several functions overlap, and a report does not say by how much.
	adding->totals->upper_bound[row] |=
		statement->kind == STATES_CHILDREN_AT_MOST || !grain_has_symbols(rows->keys.grain);
}

// What the statements about one function's block say in one series.
struct block_sums {
	const struct statement *hidden; // of its hidden callee lines; NULL if it has no block
	struct amount untold;           // its callee lines, less the arcs that were stated
	bool has_children_column, hides_callers;
};

static void note_in_block(struct block_sums *block, const struct statement *statement)
{
	enum statement_kind kind = statement->kind;
	struct amount amount = statement->amount;
	if (kind == STATES_CALLEE)
		amount_add(&block->untold, amount);
	if (kind == STATES_ARC || kind == STATES_COUNTED_ARC)
		amount_add(&block->untold, (struct amount){ -amount.samples, -amount.weight });
	if (kind == STATES_CALLEE && statement->other == NO_ID)
		block->hidden = statement;
	block->hides_callers |=
		kind == STATES_CALLER && statement->other == NO_ID && amount.samples > 0;
	block->has_children_column |= kind == STATES_CHILDREN || kind == STATES_CHILDREN_AT_MOST;
}

// A block's percentages tell what its hidden callee lines add up to. Some of those calls are arcs
// already, because the callee's block shows them, so only the rest is added.
static void add_hidden_callees(struct adding *adding, const GArray *statements)
{
	const Scope *scope = adding->rows->scope;
	g_autoptr(Interner) blocks = interner_new(sizeof(struct block_sums));
	for_each_in(const struct statement, statement, statements) {
		const uint32_t key[] = { statement->own, scope_series(scope, statement->context) };
		note_in_block(interner_put(blocks, key, sizeof key), statement);
	}
	for (uint32_t id = 0; id < blocks->count; id++) {
		const struct block_sums *block = interner_value(blocks, id);
		if (!block->hidden || block->has_children_column || block->untold.samples <= 0)
			continue;
		// A call to itself adds no children, and would be hidden among its callers too.
		struct statement more = *block->hidden;
		more.kind = block->hides_callers ? STATES_CHILDREN_AT_MOST : STATES_CHILDREN;
		more.amount = block->untold;
		add_statement(adding, &more);
	}
}

// A report lists its largest rows, so one that it leaves out has at most as much as its smallest.
static void bound_hidden_rows(Totals *totals)
{
	const Scope *scope = totals->rows->scope;
	for (uint32_t series = 0; series < scope->classes->series_count; series++) {
		struct amount most = totals->unlisted[series];
		if (!(most.weight > 0))
			continue;
		for (row_id row = 0; row < rows_count(totals->rows); row++) {
			struct amount own = amounts_at(sums_of(totals->self, row), series);
			most = own.weight > 0 && own.weight < most.weight ? own : most;
		}
		totals->most_hidden[series] = most;
	}
}

// In a report that is sorted by children, those bound its hidden rows in place of own samples.
static void bound_by_children(Totals *totals)
{
	const Scope *scope = totals->rows->scope;
	for_each_in(const struct statement, statement, scope->profile->pasted->statements) {
		uint32_t series = scope_series(scope, statement->context);
		if (statement->kind != STATES_LEAST_CHILDREN || series == NO_ID)
			continue;
		struct amount least = weigh(scope->query, statement->amount),
			      unlisted = totals->unlisted[series];
		bool is_bound =
			least.weight < unlisted.weight || (totals->children && unlisted.weight > 0);
		totals->most_hidden[series] = is_bound ? least : unlisted;
	}
}

static struct yardstick yardstick_of(const Totals *totals, const Sums *sums)
{
	const Scope *scope = totals->rows->scope;
	uint32_t count = rows_count(totals->rows);
	return (struct yardstick){ scope, scope_amounts(scope, totals->all), count,
				   sums && scope->by_cost ? sums_total_weight(sums, count) : 0 };
}

Totals *totals_new(const Rows *rows, bool with_children)
{
	const Scope *scope = rows->scope;
	const Profile *profile = scope->profile;
	uint32_t count = rows_count(rows), width = scope->classes->series_count;
	struct adding adding = add_records(rows, with_children);
	Totals *totals = adding.totals;
	if (profile->pasted && with_children) {
		for_each_in(const struct statement, statement, profile->pasted->statements)
			add_statement(&adding, statement);
		add_hidden_callees(&adding, profile->pasted->statements);
	}
	sums_finish(totals->self, count);
	if (with_children)
		sums_finish(totals->children, count);
	if (with_children && (adding.calls->len || !grain_has_symbols(rows->keys.grain))) {
		mark_cycles(adding.calls, count, totals->upper_bound);
		sums_cap(totals->children, count, scope_amounts(scope, adding.stacks),
			 totals->upper_bound);
	}
	totals->all = g_memdup2(scope->query->global_percent ? scope->classes->everything
				: adding.shrinks             ? totals->included
							     : adding.stacks,
				width * sizeof *totals->all);
	adding_clear(&adding);
	// Frames that --hide took away leave samples in no row too, but hide no row.
	if (profile->pasted || !has_any(scope->query->hide))
		bound_hidden_rows(totals);
	if (profile->pasted)
		bound_by_children(totals);
	totals->of_self = yardstick_of(totals, totals->self);
	totals->of_children = yardstick_of(totals, totals->children);
	return totals;
}

void totals_free(Totals *totals)
{
	sums_free(totals->self);
	g_clear_pointer(&totals->children, sums_free);
	g_free(totals->upper_bound);
	g_free(totals->all);
	g_free(totals->included);
	g_free(totals->unlisted);
	g_free(totals->most_hidden);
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
