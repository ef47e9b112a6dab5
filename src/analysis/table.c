#include "parts.h"

#include "base/limits.h"

void amounts_add(struct amount *sums, const struct amount *parts, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		amount_add(&sums[i], parts[i]);
}

bool amounts_are_zero(const struct amount *amounts, uint32_t count)
{
	while (count && amount_is_zero(amounts[count - 1]))
		count--;
	return !count;
}

bool table_reaches(const Table *table, const struct amount *parts, const struct amount *wholes,
		   double percent)
{
	uint32_t base = table_compares(table) ? table->class_count : 0;
	return percent == 0 || share_of(parts[0], wholes[0]) >= percent / 100 ||
	       share_of(parts[base], wholes[base]) >= percent / 100;
}

bool table_check_size(const Table *table, size_t count, GError **error)
{
	return count <= MAX_TABLE_CELLS / table->columns ||
	       fail(error,
		    "%zu rows in %u columns are more than the limit of %d cells; use --merge",
		    count, table->columns, MAX_TABLE_CELLS);
}

static struct row row_for(const Table *table, image_id application, location_id location)
{
	symbol_id symbol = table->symbol_of[profile_location(table->profile, location)->symbol];
	image_id image = table->image_of[profile_symbol(table->profile, symbol)->image];
	return (struct row){ .application = table->query->merge_libraries ? image : application,
			     .symbol = symbol,
			     .image = image };
}

row_id table_find_row(const Table *table, image_id application, location_id location)
{
	struct row row = row_for(table, application, location);
	return interner_find(table->rows, &row, offsetof(struct row, image));
}

static row_id make_row(Table *table, image_id application, location_id location)
{
	struct row_cache cached = table->cache[location];
	if (cached.application == application && cached.row != NO_ID)
		return cached.row;
	struct row row = row_for(table, application, location);
	row_id id = interner_add_struct(table->rows, &row, offsetof(struct row, image));
	table->cache[location] = (struct row_cache){ application, id };
	return id;
}

static enum side side_of(const Table *table, uint32_t column)
{
	return column < table->class_count ? SIDE_MAIN : SIDE_BASELINE;
}

static void make_rows(Table *table)
{
	const Profile *profile = table->profile;
	// Most locations are in one application only. Noting that one first keeps the pass over all
	// frames within the processor's cache, and lets rows be made in the order of symbols.
	g_autofree struct use {
		image_id application;
		uint8_t facts;
		bool seen;
	} *uses = g_new0(struct use, profile->locations->count + 1);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		uint32_t column = table->column_of[record.head.context];
		if (column == NO_ID)
			continue;
		image_id application = table_application(table, record.head.context);
		// A function that a report shows only as a caller or callee has unknown samples.
		bool quoted = record.head.flags & RECORD_QUOTED;
		bool tells = record.head.kind == RECORD_STACK ||
			     (record.head.kind == RECORD_ARC && !quoted);
		uint8_t facts =
			tells ? ROW_KNOWN << side_of(table, column) | (quoted ? 0 : ROW_MEASURED)
			      : 0;
		uint8_t of_leaf = record.head.kind == RECORD_STACK
					  ? ROW_SAMPLED << side_of(table, column)
					  : 0;
		for (uint32_t i = 0; i < record.depth; i++) {
			struct use *use = &uses[record.frames[i]];
			uint8_t here = facts | (i ? 0 : of_leaf);
			if (use->seen && use->application != application)
				table_row(table, make_row(table, application, record.frames[i]))
					->facts |= here;
			else if (!use->seen || here & ~use->facts)
				*use = (struct use){ application, use->facts | here, true };
		}
	}
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (uses[id].seen)
			table_row(table, make_row(table, uses[id].application, id))->facts |=
				uses[id].facts;
	}
}

static bool lists(const GPtrArray *names, const struct symbol *symbol)
{
	for (unsigned i = 0; names && i < names->len; i++) {
		if (!strcmp(names->pdata[i], symbol->shown) ||
		    !g_strcmp0(names->pdata[i], symbol->name))
			return true;
	}
	return false;
}

static bool includes_some(const struct query *query)
{
	return query->include && query->include->len;
}

static void add_stack(Table *table, const struct record *record, uint32_t serial, uint32_t column)
{
	const struct query *query = table->query;
	if (!record->depth) {
		if (!includes_some(query) || query->children) {
			amount_add(&table->totals[column], record->amount);
			amount_add(&table->unlisted[column], record->amount);
		}
		return;
	}
	image_id application = table_application(table, record->head.context);
	row_id leaf = table_row_of(table, application, record->frames[0]);
	amount_add(&table_self(table, leaf)[column], record->amount);
	// Children include the samples of excluded symbols, so their total must too.
	if (!table->excludes_any || query->children || !table_row(table, leaf)->excluded)
		amount_add(&table->totals[column], record->amount);
	// A recursive function earns a stack's weight once. Stamping it with the stack's serial
	// number spares us clearing a set between stacks.
	for (uint32_t i = 0; table->children && i < record->depth; i++) {
		row_id row = table_row_of(table, application, record->frames[i]);
		if (table->stamps[row] != serial) {
			table->stamps[row] = serial;
			amount_add(&table_children(table, row)[column], record->amount);
		}
	}
}

// From arcs alone a function's children are its own samples and its arcs to others.
static void add_arc(Table *table, const struct record *record, uint32_t column, GArray *edges)
{
	image_id application = table_application(table, record->head.context);
	row_id edge[] = { table_row_of(table, application, record->frames[1]),
			  table_row_of(table, application, record->frames[0]) };
	if (edge[0] == edge[1] || record->head.flags & RECORD_NOT_CHILDREN)
		return;
	amount_add(&table_children(table, edge[0])[column], record->amount);
	g_array_append_vals(edges, edge, 2);
}

static void add_stated_children(Table *table, const struct record *record, uint32_t column)
{
	row_id row = table_row_of(table, table_application(table, record->head.context),
				  record->frames[0]);
	amount_add(&table_children(table, row)[column], record->amount);
	table_row(table, row)->upper_bound |= (record->head.flags & RECORD_UPPER_BOUND) != 0;
}

static void cap_children(Table *table, const struct amount *all)
{
	for (row_id row = 0; row < table->rows->count; row++) {
		struct amount *children = table_children(table, row);
		for (uint32_t column = 0; column < table->columns; column++) {
			if (children[column].samples > all[column].samples) {
				children[column] = all[column];
				table_row(table, row)->upper_bound = true;
			}
		}
	}
}

static void add_records(Table *table)
{
	const Profile *profile = table->profile;
	g_autoptr(GArray) edges = array_of(row_id);
	g_autofree struct amount *all = g_new0(struct amount, table->columns);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		uint32_t column = table->column_of[record.head.context];
		if (column == NO_ID)
			continue;
		if (record.head.kind == RECORD_STACK) {
			add_stack(table, &record, id, column);
			amount_add(&all[column], record.amount);
		} else if (table->children && record.head.kind == RECORD_ARC) {
			add_arc(table, &record, column, edges);
		} else if (table->children && record.head.kind == RECORD_CHILDREN) {
			add_stated_children(table, &record, column);
		}
	}
	if (edges->len) {
		table_mark_cycles(table, edges);
		cap_children(table, all);
	}
}

// A report lists its largest rows, so one that it leaves out has at most as many as its smallest.
static void bound_hidden_rows(Table *table)
{
	for (uint32_t column = 0; column < table->columns; column++) {
		int64_t most = MAX(table->unlisted[column].samples, 0);
		for (row_id row = 0; most && row < table->rows->count; row++) {
			int64_t samples = table_self(table, row)[column].samples;
			most = samples > 0 ? MIN(most, samples) : most;
		}
		table->most_hidden[column] = most;
	}
}

Table *table_new(const Profile *profile, const struct query *query, GPtrArray *notices,
		 GError **error)
{
	g_autoptr(Table) table = g_new0(Table, 1);
	table->profile = profile;
	table->query = query;
	table->rows = interner_for(struct row, image);
	table->order = array_of(row_id);
	table->shown = array_of(row_id);
	table->cache = (struct row_cache *)ids_new(2 * (size_t)profile->locations->count);
	if (!table_find_columns(table, notices, error))
		return NULL;
	table_find_identities(table);
	make_rows(table);
	if (!table_check_size(table, table->rows->count, error))
		return NULL;
	for (row_id row = 0; row < table->rows->count; row++) {
		const struct symbol *symbol = table_symbol(table, row);
		table_row(table, row)->excluded =
			lists(query->exclude, symbol) ||
			(includes_some(query) && !lists(query->include, symbol));
		table->excludes_any |= table_row(table, row)->excluded;
	}

	size_t cells = (size_t)table->rows->count * table->columns + 1;
	table->totals = g_new0(struct amount, table->columns);
	table->unlisted = g_new0(struct amount, table->columns);
	table->most_hidden = g_new0(int64_t, table->columns);
	table->self = g_new0(struct amount, cells);
	if (query->children || query->needs_children) {
		table->children = g_new0(struct amount, cells);
		table->stamps = ids_new(table->rows->count);
	}
	add_records(table);
	bound_hidden_rows(table);
	table_arrange(table);
	return g_steal_pointer(&table);
}

void table_free(Table *table)
{
	interner_free(table->rows);
	g_array_unref(table->order);
	g_array_unref(table->shown);
	g_free(table->classes);
	g_free(table->totals);
	g_free(table->unlisted);
	g_free(table->most_hidden);
	g_free(table->self);
	g_free(table->children);
	g_free(table->stamps);
	g_free(table->positions);
	g_free(table->column_of);
	g_free(table->image_of);
	g_free(table->symbol_of);
	g_free(table->cache);
	g_free(table);
}
