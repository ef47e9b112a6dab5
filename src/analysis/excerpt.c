#include "analysis/excerpt.h"

#include "model/pasted.h"

// Marks the rows of some frames and of their owner, if a chosen function is among the frames.
static void mark_if_chosen(bool *wanted, const Rows *rows, const Rows *chooser, context_id context,
			   const location_id *frames, uint32_t depth)
{
	if (scope_series(rows->scope, context) == NO_ID)
		return;
	bool chosen = false;
	owner_id owner = rows_owner_of(chooser, context);
	for (uint32_t i = 0; i < depth && !chosen; i++)
		chosen = !row_at(chooser, rows_of_frame(chooser, owner, frames[i]))->excluded;
	if (!chosen)
		return;
	owner = rows_owner_of(rows, context);
	for (uint32_t i = 0; i < depth; i++)
		wanted[rows_of_frame(rows, owner, frames[i])] = true;
	for (uint32_t i = 0; rows->roots && i < rows->roots[owner].count; i++)
		wanted[rows->roots[owner].rows[i]] = true;
}

// By row, whether it is on a stack, an arc or a pasted line with a chosen function.
static bool *rows_around_chosen(const Rows *rows, const Rows *chooser)
{
	const Interner *records = scope_records(rows->scope);
	const Pasted *pasted = rows->scope->profile->pasted;
	bool *wanted = g_new0(bool, rows_count(rows) + 1);
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		mark_if_chosen(wanted, rows, chooser, record.head.context, record.frames,
			       record.depth);
	}
	if (!pasted)
		return wanted;
	for_each_in(const struct statement, statement, pasted->statements) {
		const location_id ends[] = { statement->own, statement->other };
		mark_if_chosen(wanted, rows, chooser, statement->context, ends,
			       statement->other == NO_ID ? 1 : 2);
	}
	return wanted;
}

Excerpt *excerpt_new(const Table *table, const Table *chooser)
{
	g_autofree bool *wanted = has_any(table->scope->query->include)
					  ? rows_around_chosen(table->rows, chooser->rows)
					  : NULL;
	Excerpt *excerpt = g_new(Excerpt, 1);
	*excerpt = (Excerpt){ table, array_of(row_id), ids_new(rows_count(table->rows)) };
	for_each_in(const row_id, row, table->ordering->all) {
		if (!wanted || wanted[*row])
			excerpt->positions[*row] = g_array_append_val(excerpt->rows, *row)->len - 1;
	}
	return excerpt;
}

void excerpt_free(Excerpt *excerpt)
{
	g_array_unref(excerpt->rows);
	g_free(excerpt->positions);
	g_free(excerpt);
}
