#include "analysis/arcs.h"

Arcs *arcs_new(const Rows *from, const Rows *to, uint32_t expected)
{
	Arcs *arcs = g_new(Arcs, 1);
	*arcs = (Arcs){ .rows = { from, to },
			.each = catalog_of(struct arc_entry),
			.sums = sums_new(to->scope->classes->series_count, expected) };
	return arcs;
}

void arcs_free(Arcs *arcs)
{
	for (enum direction direction = 0; direction < DIRECTIONS; direction++)
		g_clear_pointer(&arcs->by_row[direction], groups_free);
	catalog_free(arcs->each);
	sums_free(arcs->sums);
	g_free(arcs);
}

void arcs_finish(Arcs *arcs)
{
	catalog_seal(arcs->each);
	sums_finish(arcs->sums, arcs_count(arcs));
	g_autofree row_id *owners = ids_new(arcs_count(arcs));
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		uint32_t rows = rows_count(arcs->rows[!direction]);
		for (uint32_t id = 0; id < arcs_count(arcs); id++) {
			row_id row = arc_at(arcs, id)->ends[!direction];
			owners[id] = row < rows ? row : NO_ID;
		}
		arcs->by_row[direction] = groups_new(owners, 1, arcs_count(arcs), rows);
	}
}
