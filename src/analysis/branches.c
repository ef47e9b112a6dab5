#include "analysis/branches.h"

#include "scan.h"

#include <math.h>

// Offsets are within the symbol, as in perf diff, so that code which only moved is still matched.
static uint32_t add_branch(Branches *branches, const struct record *record)
{
	const Rows *rows = branches->table->rows;
	const Profile *profile = rows->scope->profile;
	bool is_block = record->head.kind == RECORD_BASIC_BLOCK;
	location_id locations[] = { record->frames[!is_block], record->frames[is_block] };
	struct branch_key key = { 0 };
	for (int end = 0; end < BRANCH_ENDS; end++) {
		key.rows[end] = rows_of_frame(rows, rows_owner_of(rows, record->head.context),
					      locations[end]);
		if (branches->by_address)
			key.offsets[end] = profile_location(profile, locations[end])->address -
					   location_symbol(profile, locations[end])->address;
	}
	if (row_at(rows, key.rows[FROM])->excluded && row_at(rows, key.rows[TO])->excluded &&
	    !rows->scope->query->global_percent)
		return NO_ID;
	uint32_t next = branches->all->count, id = catalog_add(branches->all, &key);
	struct branch *branch = catalog_at(branches->all, id);
	for (int end = 0; end < BRANCH_ENDS; end++)
		branch->locations[end] =
			id == next ? locations[end] : MIN(locations[end], branch->locations[end]);
	return id;
}

// Blocks are shares of all cycles, unless the CPU timed none in some series.
static bool goes_by_cycles(const Scope *scope, enum record_kind kind)
{
	g_autofree struct amount *totals = scope_new_amounts(scope);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		if (scan.record.head.kind == kind)
			amount_add(&totals[scan.series], scan.record.amount);
	}
	bool timed = kind == RECORD_BASIC_BLOCK;
	for (uint32_t series = 0; series < scope->classes->series_count; series++)
		timed &= totals[series].weight > 0 || !totals[series].samples;
	return timed;
}

static bool add_records(Branches *branches, enum record_kind kind, GError **error)
{
	const Scope *scope = branches->table->scope;
	bool by_cycles = goes_by_cycles(scope, kind);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		struct record record = scan.record;
		uint32_t series = scan.series;
		uint32_t id = record.head.kind == kind ? add_branch(branches, &record) : NO_ID;
		if (id == NO_ID)
			continue;
		if (!scope_check_size(scope, branches->all->count, error))
			return false;
		struct amount taken = { record.amount.samples,
					by_cycles ? record.amount.weight
						  : (double)record.amount.samples };
		sums_add(branches->taken, id, series, taken);
		amount_add(&branches->totals[series], taken);
		if (record.head.flags & RECORD_MISPREDICTED)
			sums_add(branches->mispredicted, id, series, taken);
		if (!(record.head.flags & RECORD_UNTIMED))
			sums_add(branches->timed, id, series, record.amount);
	}
	sums_finish(branches->taken, branches->all->count);
	sums_finish(branches->mispredicted, branches->all->count);
	sums_finish(branches->timed, branches->all->count);
	return true;
}

static struct measure taken_measure(const Branches *branches, uint32_t id, uint32_t class)
{
	const Scope *scope = branches->table->scope;
	struct yardstick yardstick = { .scope = scope,
				       .totals = scope_amounts(scope, branches->totals) };
	return untested_measure(&yardstick, sums_of(branches->taken, id), yardstick.totals, class);
}

struct branch_figures branch_figures(const Branches *branches, uint32_t id, uint32_t class)
{
	const Scope *scope = branches->table->scope;
	struct measure taken = taken_measure(branches, id, class);
	struct branch_figures figures = { .change = taken.change.computed };
	for (enum side side = 0; side < SIDES; side++) {
		const struct class_side *runs = scope_side(scope, class, side);
		struct amounts missed = sums_of(branches->mispredicted, id);
		struct amount timed = side_amount(runs, sums_of(branches->timed, id));
		struct figure figure = side == SIDE_MAIN ? taken.now : taken.base;
		figures.sides[side] = (struct branch_counts){
			.count = figure.samples,
			.mispredicted = figure_of(runs, missed, missed).samples,
			.share = figure_share(figure),
			.cycles = timed.weight / MAX(runs->runs, 1),
			.average_cycles =
				timed.samples ? timed.weight / (double)timed.samples : NAN,
		};
	}
	if (scope->computation == COMPUTE_CYCLES)
		figures.change = figures.sides[SIDE_MAIN].average_cycles -
				 figures.sides[SIDE_BASELINE].average_cycles;
	return figures;
}

struct row_names branch_names(const Branches *branches, uint32_t id, int end)
{
	const struct branch *branch = branch_at(branches, id);
	struct row_names names = table_names(branches->table, branch->key.rows[end]);
	const struct location *location =
		profile_location(branches->table->scope->profile, branch->locations[end]);
	if (branches->by_address) {
		names.address = location->address;
		names.line = (struct source_line){ location->file, location->line };
	}
	return names;
}

static double prominence(const Branches *branches, uint32_t id)
{
	if (branches->table->scope->computation == COMPUTE_CYCLES) {
		double change = branch_figures(branches, id, 0).change;
		return isnan(change) ? -1 : fabs(change);
	}
	struct measure taken = taken_measure(branches, id, 0);
	return scope_compares(branches->table->scope) ? fabs(taken.change.delta)
						      : figure_share(taken.now);
}

static int compare_branches(const void *left, const void *right, void *data)
{
	const Branches *branches = data;
	const Table *table = branches->table;
	uint32_t x = *(const uint32_t *)left, y = *(const uint32_t *)right;
	const struct branch_key *a = &branch_at(branches, x)->key,
				*b = &branch_at(branches, y)->key;
	double first = prominence(branches, x), second = prominence(branches, y);
	int order = COMPARE(second, first)
			    ?: COMPARE(taken_measure(branches, y, 0).now.samples,
				       taken_measure(branches, x, 0).now.samples);
	for (int end = 0; end < BRANCH_ENDS && !order; end++)
		order = COMPARE(table_position(table, a->rows[end]),
				table_position(table, b->rows[end]))
				?: COMPARE(a->offsets[end], b->offsets[end]);
	return table->scope->query->reverse ? -order : order;
}

static bool is_shown(const Branches *branches, uint32_t id)
{
	const Scope *scope = branches->table->scope;
	const row_id *ends = branch_at(branches, id)->key.rows;
	if (row_at(branches->table->rows, ends[FROM])->excluded &&
	    row_at(branches->table->rows, ends[TO])->excluded)
		return false;
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		if (reaches(scope, sums_of(branches->taken, id),
			    scope_amounts(scope, branches->totals), class, scope->query->threshold))
			return true;
	}
	return false;
}

Branches *branches_new(const Table *table, GError **error)
{
	const Scope *scope = table->scope;
	bool blocks = scope->query->view == VIEW_BASIC_BLOCKS;
	uint32_t width = scope->classes->series_count;
	g_autoptr(Branches) branches = g_new(Branches, 1);
	*branches = (Branches){ .table = table,
				.all = catalog_of(struct branch),
				.shown = array_of(uint32_t),
				.by_address = blocks || scope->query->details,
				.taken = sums_new(width, 0),
				.mispredicted = sums_new(width, 0),
				.timed = sums_new(width, 0),
				.totals = scope_new_amounts(scope) };
	if (!add_records(branches, blocks ? RECORD_BASIC_BLOCK : RECORD_BRANCH, error))
		return NULL;
	for (uint32_t id = 0; id < branches->all->count; id++) {
		if (is_shown(branches, id))
			g_array_append_val(branches->shown, id);
	}
	g_array_sort_with_data(branches->shown, compare_branches, branches);
	return g_steal_pointer(&branches);
}

void branches_free(Branches *branches)
{
	catalog_free(branches->all);
	g_array_unref(branches->shown);
	sums_free(branches->taken);
	sums_free(branches->mispredicted);
	sums_free(branches->timed);
	g_free(branches->totals);
	g_free(branches);
}
