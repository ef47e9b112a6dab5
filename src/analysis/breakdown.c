#include "analysis/breakdown.h"

#include "pasted.h"

static int compare_places(const void *left, const void *right, void *table)
{
	struct row_names a = table_names(table, *(const row_id *)left);
	struct row_names b = table_names(table, *(const row_id *)right);
	return COMPARE(a.address, b.address) ?: g_strcmp0(a.line.file, b.line.file)
		?: COMPARE(a.line.number, b.line.number);
}

// Among equals, as in opreport: an application before its libraries, then by path.
static int compare_in_summary(const void *left, const void *right, void *data)
{
	const Table *table = data;
	row_id a = *(const row_id *)left, b = *(const row_id *)right;
	struct row_names x = table_names(table, a), y = table_names(table, b);
	const struct image *one = x.image ?: x.application, *other = y.image ?: y.application;
	int by_weight = COMPARE(row_prominence(table->totals, b), row_prominence(table->totals, a));
	if (by_weight)
		return table->scope->query->reverse ? -by_weight : by_weight;
	return COMPARE(stated_rank(table->rows, a), stated_rank(table->rows, b))
		       ?: COMPARE(one != x.application, other != y.application)
		       ?: strcmp(one->path, other->path)
		       ?: COMPARE(row_at(table->rows, a)->location, row_at(table->rows, b)->location);
}

void sort_as_summary(const Table *table, row_id *rows, size_t count)
{
	qsort_r(rows, count, sizeof *rows, compare_in_summary, (void *)table);
}

// By part, the row of the coarser table that it belongs to; NO_ID if it is not listed.
static row_id *find_wholes(const Table *table, const Table *parts, bool with_children)
{
	row_id *wholes = ids_new(rows_count(parts->rows));
	for (row_id id = 0; id < rows_count(parts->rows); id++) {
		const struct row *part = row_at(parts->rows, id);
		bool unplaced =
			parts->rows->keys.grain == GRAIN_ADDRESS && part->key.place == ANYWHERE;
		if ((with_children ? part->known : part->sampled) && !unplaced)
			wholes[id] = rows_find_around(table->rows, parts->rows, id);
	}
	return wholes;
}

Breakdown *breakdown_new(const Table *table, enum grain grain, bool with_children, GError **error)
{
	Table *parts = table_new(table->scope, (struct row_keys){ grain, table->rows->keys.owner },
				 with_children, error);
	if (!parts)
		return NULL;
	g_autofree row_id *wholes = find_wholes(table, parts, with_children);
	Groups *by_row = groups_new(wholes, 1, rows_count(parts->rows), rows_count(table->rows));
	for (row_id row = 0; row < rows_count(table->rows); row++)
		qsort_r(group_members(by_row, row), group_size(by_row, row), sizeof(row_id),
			grain == GRAIN_IMAGE ? compare_in_summary : compare_places, parts);
	Breakdown *breakdown = g_new(Breakdown, 1);
	*breakdown = (Breakdown){ parts, by_row };
	return breakdown;
}

void breakdown_free(Breakdown *breakdown)
{
	table_free(breakdown->parts);
	groups_free(breakdown->by_row);
	g_free(breakdown);
}
