#include "places.h"

#include "analysis/groups.h"

struct link {
	location_id location;
	place_id place;
	uint32_t own;
};

struct Places {
	const Table *table;
	uint32_t count;
	GArray *links;
	Groups *by_location;   // of the links
	Sums *self, *children; // by place; `children` is NULL unless the query asks for it
};

Places *places_new(const Table *table)
{
	Places *places = g_new(Places, 1);
	*places = (Places){ .table = table, .links = array_of(struct link) };
	return places;
}

void places_free(Places *places)
{
	g_array_unref(places->links);
	g_clear_pointer(&places->by_location, groups_free);
	g_clear_pointer(&places->self, sums_free);
	g_clear_pointer(&places->children, sums_free);
	g_free(places);
}

place_id places_add(Places *places)
{
	return places->count++;
}

void places_link(Places *places, location_id location, place_id place, bool own)
{
	struct link link = { location, place, own };
	g_array_append_val(places->links, link);
}

static const struct link *link_at(const Places *places, location_id location, uint32_t index)
{
	return &g_array_index(places->links, struct link,
			      group_members(places->by_location, location)[index]);
}

// `stamps` holds, by place, the last record that added to its children.
static void add_record(Places *places, const struct record *record, uint32_t id, uint32_t series,
		       uint32_t *stamps)
{
	bool is_arc = record->head.kind == RECORD_ARC;
	uint32_t depth = places->children ? record->depth : MIN(record->depth, 1);
	for (uint32_t frame = 0; frame < depth; frame++) {
		location_id location = record->frames[frame];
		for (uint32_t i = 0; i < group_size(places->by_location, location); i++) {
			const struct link *link = link_at(places, location, i);
			if (!frame && !is_arc && link->own)
				sums_add(places->self, link->place, series, record->amount);
			// An arc adds nothing to its callee's places, which have the samples
			// already.
			if (places->children && stamps[link->place] != id && (frame || !is_arc))
				sums_add(places->children, link->place, series, record->amount);
			stamps[link->place] = id;
		}
	}
}

void places_finish(Places *places)
{
	const Scope *scope = places->table->scope;
	uint32_t width = scope->classes->series_count;
	places->by_location = groups_new((const uint32_t *)places->links->data,
					 sizeof(struct link) / sizeof(uint32_t), places->links->len,
					 scope->profile->locations->count);
	places->self = sums_new(width, places->count);
	places->children = scope->query->children ? sums_new(width, places->count) : NULL;
	g_autofree uint32_t *stamps = ids_new(places->count);
	const Interner *records = scope_records(scope);
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		uint32_t series = scope_series(scope, record.head.context);
		if (series != NO_ID &&
		    (record.head.kind == RECORD_STACK || record.head.kind == RECORD_ARC))
			add_record(places, &record, id, series, stamps);
	}
	sums_finish(places->self, places->count);
	if (places->children) {
		sums_finish(places->children, places->count);
		sums_cap(places->children, places->count, table_wholes(places->table));
	}
}

static struct cells cells_of(const Sums *self, const Sums *children, uint32_t item)
{
	return (struct cells){ sums_of(self, item),
			       children ? sums_of(children, item) : (struct amounts){ 0 } };
}

struct cells place_cells(const Places *places, place_id place)
{
	return cells_of(places->self, places->children, place);
}

struct cells row_cells(const Table *table, row_id row)
{
	return cells_of(table->totals->self, table->totals->children, row);
}

row_id *shown_rows_by_location(const Table *table)
{
	g_autofree bool *shown = g_new0(bool, rows_count(table->rows) + 1);
	for_each_in(const row_id, row, table_shown(table))
		shown[*row] = true;
	uint32_t count = table->scope->profile->locations->count;
	row_id *rows = ids_new(count);
	for (location_id id = 0; id < count; id++) {
		// All samples have the same owner here, so a location has only its usual row.
		row_id row = table->rows->usual_row[id];
		rows[id] = row != NO_ID && shown[row] ? row : NO_ID;
	}
	return rows;
}

double leading_share(const Table *table, struct cells cells, uint32_t class)
{
	struct amounts leading = table->scope->query->children ? cells.children : cells.self;
	return figure_share(table_measure(table, leading, class).now);
}

double own_share(const Table *table, struct cells cells)
{
	return figure_share(table_measure(table, cells.self, 0).now);
}
