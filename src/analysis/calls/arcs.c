#include "analysis/arcs.h"

Arcs *arcs_new(const Rows *rows)
{
	Arcs *arcs = g_new(Arcs, 1);
	*arcs = (Arcs){ .rows = rows,
			.ids = interner_new(sizeof(struct arc_entry)),
			.each = g_array_sized_new(false, false, sizeof(struct arc),
						  rows_count(rows)),
			.sums = sums_new(rows->scope->classes->series_count, rows_count(rows)) };
	return arcs;
}

void arcs_free(Arcs *arcs)
{
	for (enum direction direction = 0; direction < DIRECTIONS; direction++)
		g_clear_pointer(&arcs->by_row[direction], groups_free);
	interner_free(arcs->ids);
	g_array_unref(arcs->each);
	sums_free(arcs->sums);
	g_free(arcs);
}

uint32_t arcs_add(Arcs *arcs, struct arc arc)
{
	return arcs_number(arcs, interner_put(arcs->ids, &arc, sizeof arc), arc);
}

void arcs_finish(Arcs *arcs)
{
	uint32_t rows = rows_count(arcs->rows);
	g_clear_pointer(&arcs->ids, interner_free);
	sums_finish(arcs->sums, arcs->count);
	g_autofree row_id *owners = ids_new(arcs->count);
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		for (uint32_t id = 0; id < arcs->count; id++) {
			row_id row = arc_at(arcs, id)->ends[!direction];
			owners[id] = row < rows ? row : NO_ID;
		}
		arcs->by_row[direction] = groups_new(owners, 1, arcs->count, rows);
	}
}
