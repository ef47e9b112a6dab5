#include "bare_tables.h"

#include "../common/dwarf_numbers.h"
#include "base/parallel.h"

struct table {
	uint64_t offset;
	LineTable *lines; // NULL until it is needed
	GArray *ranges;   // of its sequences, until those of all tables are joined
	bool needs_entries;
};

struct BareTables {
	const struct line_sections *sections;
	const LiveCode *code;
	GArray *tables;
	GArray *ranges; // of all sequences; the items are tables
};

static LineTable *read_table(const BareTables *bare, uint64_t offset)
{
	LineTable *table = line_table_new(bare->sections, offset, NULL);
	line_table_read_rows(table, bare->code);
	return table;
}

struct survey {
	const BareTables *bare;
	const GArray *wanted; // struct range
	Progress *progress;
};

static void survey_table(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct survey *survey = data;
	struct table *table = &g_array_index(survey->bare->tables, struct table, index);
	table->lines = read_table(survey->bare, table->offset);
	table->ranges = g_array_ref(line_table_sequences(table->lines));
	table->needs_entries = !line_table_directory(table->lines);
	bool is_wanted = false;
	for_each_in(const struct range, sequence, table->ranges) {
		const struct range *last = ranges_floor(survey->wanted, sequence->end - 1);
		is_wanted |= last && last->start >= sequence->start;
		// Where the linker has folded functions, their entries tell whose lines to show.
		table->needs_entries |= sequence->enclosing != NO_ID;
	}
	// Any address may have been in the part that is lost.
	if (line_table_is_damaged(table->lines))
		g_clear_pointer(&table->ranges, g_array_unref);
	if (!is_wanted)
		g_clear_pointer(&table->lines, line_table_free);
	progress_add(survey->progress, 1);
}

// Fails if that takes the entries.
static bool join_ranges(BareTables *bare)
{
	for (uint32_t index = 0; index < bare->tables->len; index++) {
		struct table *table = &g_array_index(bare->tables, struct table, index);
		if (!table->ranges)
			return false;
		for_each_in(const struct range, sequence, table->ranges)
			ranges_add(bare->ranges, sequence->start, sequence->end, index);
		g_clear_pointer(&table->ranges, g_array_unref);
	}
	ranges_sort(bare->ranges);
	// Linkers keep the first copy of a function, and may point the other copies' tables at it.
	ranges_drop_twins(bare->ranges, NULL, NULL);
	return bare->ranges->len > 0;
}

// Fails if the section is damaged, or if most of it is too old to name its directories.
static bool list_tables(BareTables *bare)
{
	struct cursor in = bare->sections->tables;
	size_t old_bytes = 0, offset_size;
	while (cursor_left(&in)) {
		struct table table = { .offset = cursor_offset(&in, &bare->sections->tables) };
		struct cursor bytes = cursor_take_dwarf_unit(&in, &offset_size);
		if (cursor_u16(&bytes) < FIRST_DWARF_WITH_DIRECTORY)
			old_bytes += cursor_left(&bytes);
		if (bytes.overrun)
			return false;
		g_array_append_val(bare->tables, table);
	}
	return !in.overrun && old_bytes < cursor_left(&bare->sections->tables) / 2;
}

BareTables *bare_tables_new(const struct line_sections *sections, const LiveCode *code,
			    const GArray *addresses, const struct read_ahead *how)
{
	BareTables *bare = g_new(BareTables, 1);
	*bare = (BareTables){ sections, code, array_of(struct table), array_of(struct range) };
	g_autoptr(GArray) wanted = array_of(struct range);
	for_each_in(const uint64_t, address, addresses)
		ranges_add(wanted, *address, *address + 1, 0);
	ranges_sort(wanted);
	bool will_do = list_tables(bare);
	if (will_do) {
		progress_set(how->progress, "reading line tables", 0, bare->tables->len);
		parallel_for(how->jobs, bare->tables->len, survey_table,
			     &(struct survey){ bare, wanted, how->progress });
	}
	will_do = will_do && join_ranges(bare);
	LineTable *table;
	for_each_in(const uint64_t, address, addresses)
		will_do = will_do && bare_tables_find(bare, *address, &table);
	if (!will_do)
		g_clear_pointer(&bare, bare_tables_free);
	return bare;
}

void bare_tables_free(BareTables *tables)
{
	for_each_in(struct table, table, tables->tables) {
		g_clear_pointer(&table->lines, line_table_free);
		g_clear_pointer(&table->ranges, g_array_unref);
	}
	g_array_unref(tables->tables);
	g_array_unref(tables->ranges);
	g_free(tables);
}

bool bare_tables_find(BareTables *tables, uint64_t address, LineTable **table)
{
	const struct range *range = ranges_find(tables->ranges, address);
	*table = NULL;
	if (!range)
		return true;
	struct table *found = &g_array_index(tables->tables, struct table, range->item);
	// Dropped code may seem to lie over live code.
	if (found->needs_entries || ranges_find_outer(tables->ranges, range, address))
		return false;
	*table = found->lines = found->lines ?: read_table(tables, found->offset);
	return true;
}
