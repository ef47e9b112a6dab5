#include "one_row.h"

#include "model/names.h"

// The caller frees it.
static char *short_label(const Table *table, row_id row)
{
	const char *label = row_label(table->rows, row), *shown = table_names(table, row).shown;
	g_autofree char *brief = shown ? short_name(shown) : NULL;
	return brief ? g_strconcat(brief, label + strlen(shown), NULL) : g_strdup(label);
}

// In the table's order. The caller frees the array.
static GArray *rows_called(const Table *table, const char *name)
{
	GArray *rows = array_of(row_id);
	for_each_in(const row_id, row, table->ordering->all) {
		g_autofree char *brief = short_label(table, *row);
		if (!strcmp(brief, name) || !strcmp(row_label(table->rows, *row), name))
			g_array_append_val(rows, *row);
	}
	return rows;
}

// Where a closing " #N" starts, or NULL.
static const char *find_number(const char *name, uint64_t *number)
{
	const char *mark = g_strrstr(name, " #");
	return mark && span_to_number(span_of(mark + strlen(" #")), 10, number) ? mark : NULL;
}

bool keep_one_row(const Table *table, const char *name, GError **error)
{
	uint64_t number;
	const char *mark = find_number(name, &number);
	g_autofree char *bare = mark ? span_dup(span_between(name, mark)) : g_strdup(name);
	g_autoptr(GArray) rows = rows_called(table, bare);
	uint64_t index = mark ? number - 1 : 0;
	if (index >= rows->len)
		return fail(error, "--row: no row is called %s", name);
	row_id row = g_array_index(rows, row_id, index);
	if (row_at(table->rows, row)->excluded)
		return fail(error, "--row: -i or -e leaves out %s", name);
	memset(table->ordering->is_shown, false, rows_count(table->rows));
	table->ordering->is_shown[row] = true;
	g_array_append_val(g_array_set_size(table->ordering->shown, 0), row);
	return true;
}

char *name_of_one_row(const Table *table, row_id row)
{
	g_autofree char *name = short_label(table, row);
	g_autoptr(GArray) rows = rows_called(table, name);
	unsigned index = 0;
	while (g_array_index(rows, row_id, index) != row)
		index++;
	return index || find_number(name, &(uint64_t){ 0 })
		       ? g_strdup_printf("%s #%u", name, index + 1)
		       : g_steal_pointer(&name);
}
