#include "analysis/branches.h"

#include <math.h>

static void add_figures(struct branch_figures *figures, const struct record *record)
{
	int64_t count = record->amount.samples;
	figures->count += count;
	figures->mispredicted += record->head.flags & RECORD_MISPREDICTED ? count : 0;
	figures->timed += record->head.flags & RECORD_UNTIMED ? 0 : count;
	figures->cycles += record->amount.weight;
}

// Offsets within the symbol, as in perf diff, so that code which only moved is still matched.
static void add_record(Branches *branches, Table *table, const struct record *record,
		       uint32_t column)
{
	bool is_block = record->head.kind == RECORD_BLOCK;
	location_id locations[] = { record->frames[!is_block], record->frames[is_block] };
	struct branch key = { 0 };
	for (int end = 0; end < BRANCH_ENDS; end++) {
		key.rows[end] = table_row_of(table, table_application(table, record->head.context),
					     locations[end]);
		if (is_block || table->query->details)
			key.offsets[end] =
				profile_location(table->profile, locations[end])->address -
				location_symbol(table->profile, locations[end])->address;
	}
	if (table_row(table, key.rows[FROM])->excluded && table_row(table, key.rows[TO])->excluded)
		return;
	uint32_t next = branches->entries->count;
	uint32_t id = interner_add(branches->entries, &key, offsetof(struct branch, locations));
	struct branch *branch = interner_key(branches->entries, id);
	for (int end = 0; end < BRANCH_ENDS; end++)
		branch->locations[end] =
			id == next ? locations[end] : MIN(locations[end], branch->locations[end]);
	add_figures(&branch->figures[column], record);
	add_figures(&branches->totals[column], record);
}

bool branch_cycles_change(const Table *table, const struct branch *block, uint32_t class,
			  double *change)
{
	struct branch_figures after = block->figures[class],
			      before = block->figures[table->class_count + class];
	*change = after.timed && before.timed ? average_cycles(after) - average_cycles(before) : 0;
	return after.timed && before.timed;
}

struct ranking {
	const Branches *branches;
	const Table *table;
};

double branch_share(const Branches *branches, const struct branch *branch, uint32_t column)
{
	return share_of(branch_amount(branches, branch->figures[column]),
			branch_amount(branches, branches->totals[column]));
}

static double weight_for_sorting(const struct ranking *ranking, const struct branch *branch)
{
	const Table *table = ranking->table;
	double change = branch_share(ranking->branches, branch, 0);
	if (table->query->computation == COMPUTE_CYCLES)
		return branch_cycles_change(table, branch, 0, &change) ? fabs(change) : -1;
	return table_compares(table)
		       ? fabs(change - branch_share(ranking->branches, branch, table->class_count))
		       : change;
}

static int compare_branches(const void *left, const void *right, void *data)
{
	const struct ranking *ranking = data;
	const struct branch *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(weight_for_sorting(ranking, b), weight_for_sorting(ranking, a))
			    ?: COMPARE(b->figures[0].count, a->figures[0].count);
	for (int end = 0; end < BRANCH_ENDS && !order; end++)
		order = COMPARE(table_position(ranking->table, a->rows[end]),
				table_position(ranking->table, b->rows[end]))
				?: COMPARE(a->offsets[end], b->offsets[end]);
	return ranking->table->query->reverse ? -order : order;
}

Branches *branches_new(Table *table, GError **error)
{
	const Profile *profile = table->profile;
	enum record_kind kind = table->query->view == VIEW_BLOCKS ? RECORD_BLOCK : RECORD_BRANCH;
	g_autoptr(Branches) branches = g_new0(Branches, 1);
	branches->entries =
		interner_new(sizeof(struct branch) - offsetof(struct branch, locations) +
			     table->columns * sizeof(struct branch_figures));
	branches->shown = g_ptr_array_new();
	branches->totals = g_new0(struct branch_figures, table->columns);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind == kind && table->column_of[record.head.context] != NO_ID)
			add_record(branches, table, &record, table->column_of[record.head.context]);
		if (!table_check_size(table, branches->entries->count, error))
			return NULL;
	}
	branches->by_cycles = kind == RECORD_BLOCK;
	for (uint32_t column = 0; column < table->columns; column++)
		branches->by_cycles &=
			branches->totals[column].cycles > 0 || !branches->totals[column].count;

	for (uint32_t id = 0; id < branches->entries->count; id++) {
		struct branch *branch = interner_key(branches->entries, id);
		bool reaches = false;
		for (uint32_t column = 0; column < table->columns; column++)
			reaches |= branch_share(branches, branch, column) >=
				   table->query->threshold / 100;
		if (reaches)
			g_ptr_array_add(branches->shown, branch);
	}
	g_ptr_array_sort_with_data(branches->shown, compare_branches,
				   &(struct ranking){ branches, table });
	return g_steal_pointer(&branches);
}

void branches_free(Branches *branches)
{
	interner_free(branches->entries);
	g_ptr_array_unref(branches->shown);
	g_free(branches->totals);
	g_free(branches);
}
