#include "look_ahead.h"

enum { AT_ONCE = 16 };

static void fetch_sums(const Sums *sums, uint32_t item)
{
	if (item < sums->room)
		prefetch(&sums->values[(size_t)item * sums->width]);
}

// Each loop follows one more pointer, which the loop before it has fetched.
static void fetch_rows(const Table *table, const row_id *ids, uint32_t count)
{
	const Profile *profile = table->scope->profile;
	for (uint32_t i = 0; i < count; i++) {
		fetch_sums(table->totals->self, ids[i]);
		prefetch(row_at(table->rows, ids[i]));
		prefetch(&row_at(table->rows, ids[i])->excluded);
	}
	const struct symbol *symbols[AT_ONCE];
	uint32_t named = 0;
	for (uint32_t i = 0; i < count; i++) {
		symbol_id id = row_at(table->rows, ids[i])->key.symbol;
		if (id == NO_ID)
			continue;
		const struct symbol *symbol = symbols[named++] = profile_symbol(profile, id);
		prefetch(symbol);
		prefetch(&symbol->line.number);
	}
	for (uint32_t i = 0; i < named; i++)
		prefetch(symbols[i]->shown);
}

static void fetch_arcs(const Arcs *arcs, enum direction direction, const row_id *rows,
		       uint32_t count)
{
	const Groups *groups = arcs->by_row[direction];
	for (uint32_t i = 0; i < count; i++)
		prefetch(group_members(groups, rows[i]));
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t *ids = group_members(groups, rows[i]);
		for (const uint32_t *end = ids + group_size(groups, rows[i]); ids < end; ids++) {
			prefetch(arc_at(arcs, *ids));
			fetch_sums(arcs->sums, *ids);
		}
	}
}

void look_ahead(const View *view, uint32_t index, uint32_t *fetched)
{
	const GArray *shown = table_shown(view->table);
	uint32_t first = MAX(index, *fetched);
	if (first > index + AT_ONCE / 2 || first >= shown->len)
		return;
	const row_id *rows = &g_array_index(shown, row_id, first);
	uint32_t count = MIN(AT_ONCE, shown->len - first);
	*fetched = first + count;
	fetch_rows(view->table, rows, count);
	for (enum direction direction = 0; view->graph && direction < DIRECTIONS; direction++)
		fetch_arcs(view->graph->listed[direction], direction, rows, count);
}
