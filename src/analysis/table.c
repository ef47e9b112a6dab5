#include "analysis/table.h"

Table *table_new(const Scope *scope, struct row_keys keys, bool with_children, GError **error)
{
	g_autoptr(Table) table = g_new0(Table, 1);
	table->scope = scope;
	table->rows = rows_new(scope, keys, error);
	if (!table->rows || !scope_check_size(scope, rows_count(table->rows), error))
		return NULL;
	table->totals = totals_new(table->rows, with_children);
	table->ordering = ordering_new(table->totals);
	return g_steal_pointer(&table);
}

void table_free(Table *table)
{
	g_clear_pointer(&table->ordering, ordering_free);
	g_clear_pointer(&table->totals, totals_free);
	g_clear_pointer(&table->rows, rows_free);
	g_free(table);
}
