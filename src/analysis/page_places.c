#include "analysis/page_places.h"

#include "scan.h"

struct other_place {
	struct other_key {
		row_id row;
		location_id location;
	} key;
	place_id place;
};

// Until they are sorted, places have their ids in `found`.
struct search {
	PagePlaces *places;
	PageLines *lines;
	Catalog *found;
	GArray *are_on_stack; // bool, by place; it fits the processor's cache, unlike the places
};

static place_id add_place(const struct search *search, row_id row, location_id location)
{
	const Scope *scope = search->places->table->scope;
	struct place wanted = { .key = { .row = row, .nest = NO_ID } };
	if (location != NO_ID) {
		image_id image = location_symbol(scope->profile, location)->image;
		wanted.key.image = scope->identities->image_of[image];
		wanted.key.file =
			(uintptr_t)identity_of_line(scope->identities, scope->profile, location)
				.file;
		if (search->lines)
			wanted.key.nest = page_lines_nest(search->lines, row, location);
	}
	place_id next = search->found->count, id = catalog_add(search->found, &wanted.key);
	struct place *place = catalog_at(search->found, id);
	place->location = id == next ? location : MIN(place->location, location);
	g_array_set_size(search->are_on_stack, search->found->count);
	return id;
}

static place_id add_other(const struct search *search, row_id row, location_id location)
{
	Catalog *others = search->places->others;
	uint32_t known = others->count;
	struct other_place *other = catalog_put(others, &(struct other_key){ row, location });
	if (others->count > known)
		other->place = add_place(search, row, location);
	return other->place;
}

static void add_record(const struct search *search, const struct record *record, bool is_kept)
{
	const Rows *rows = search->places->table->rows;
	owner_id owner = rows_owner_of(rows, record->head.context);
	for (uint32_t i = 0; rows->roots && i < rows->roots[owner].count; i++) {
		place_id place = add_other(search, rows->roots[owner].rows[i], NO_ID);
		g_array_index(search->are_on_stack, bool, place) |= is_kept;
	}
	for (uint32_t i = 0; i < record->depth; i++) {
		location_id location = record->frames[i];
		struct usual_place *usual = &search->places->usual[location];
		place_id place = usual->place;
		if (G_UNLIKELY(usual->owner != owner)) {
			row_id row = rows_of_frame(rows, owner, location);
			place = (usual->owner == NO_ID ? add_place : add_other)(search, row,
										location);
			if (usual->owner == NO_ID)
				*usual = (struct usual_place){ owner, place };
		}
		g_array_index(search->are_on_stack, bool, place) |= is_kept;
	}
}

struct ranked_place {
	uint64_t rank;
	place_id place;
};

static int compare_ranks(const void *left, const void *right, void *unused)
{
	(void)unused;
	const struct ranked_place *a = left, *b = right;
	return COMPARE(a->rank, b->rank);
}

// The order in which places were found depends on how threads were scheduled, and the page must
// not. Returns the final id of each.
static place_id *put_in_order(const struct search *search)
{
	PagePlaces *places = search->places;
	uint32_t count = search->found->count;
	g_autofree struct ranked_place *sorted = g_new(struct ranked_place, count + 1);
	for (place_id id = 0; id < count; id++) {
		const struct place *place = catalog_at(search->found, id);
		uint64_t position = table_position(places->table, place->key.row);
		bool is_on_stack = g_array_index(search->are_on_stack, bool, id);
		sorted[id] = (struct ranked_place){ is_on_stack ? position << 32 | place->location
								: UINT64_MAX,
						    id };
		places->on_stacks += is_on_stack;
	}
	parallel_sort(places->table->scope->query->jobs, sorted, count, sizeof *sorted,
		      compare_ranks, NULL);
	places->each = g_new(struct place, count + 1);
	place_id *final = ids_new(count);
	for (place_id id = 0; id < count; id++) {
		places->each[id] =
			*(const struct place *)catalog_at(search->found, sorted[id].place);
		final[sorted[id].place] = id;
	}
	return final;
}

PagePlaces *page_places_new(const Table *table, PageLines *lines, bool keeps_stacks)
{
	uint32_t locations = table->scope->profile->locations->count;
	PagePlaces *places = g_new(PagePlaces, 1);
	*places = (PagePlaces){ .table = table,
				.usual = (struct usual_place *)ids_new(2 * (size_t)locations),
				.others = catalog_of(struct other_place) };
	g_autoptr(Catalog) found = catalog_of(struct place);
	g_autoptr(GArray) are_on_stack = array_of(bool);
	const struct search search = { places, lines, found, are_on_stack };
	for (struct scan scan = scan_records(table->scope);
	     (lines || keeps_stacks) && scan_next(&scan);) {
		const struct record *record = &scan.record;
		if (holds_calls(record))
			add_record(&search, record,
				   keeps_stacks && is_sampled_stack(record) &&
					   record_is_exported(table->rows, record));
	}
	g_autofree place_id *final = put_in_order(&search);
	for (struct usual_place *usual = places->usual; usual < places->usual + locations; usual++)
		usual->place = usual->owner == NO_ID ? NO_ID : final[usual->place];
	for (uint32_t id = 0; id < places->others->count; id++) {
		struct other_place *other = catalog_at(places->others, id);
		other->place = final[other->place];
	}
	return places;
}

void page_places_free(PagePlaces *places)
{
	g_free(places->each);
	g_free(places->usual);
	catalog_free(places->others);
	g_free(places);
}

place_id page_place_in_row(const PagePlaces *places, row_id row, location_id location)
{
	uint32_t id = catalog_find(places->others, &(struct other_key){ row, location });
	return ((const struct other_place *)catalog_at(places->others, id))->place;
}

void page_places_count_lines(const PagePlaces *places, PageLines *lines)
{
	const Rows *rows = places->table->rows;
	uint32_t locations = rows->scope->profile->locations->count;
	// Most frames may have no lines, and this tells so from within the processor's cache.
	g_autofree bool *has_nest = g_new(bool, locations + 1);
	for (location_id id = 0; id < locations; id++) {
		place_id place = places->usual[id].place;
		has_nest[id] = place != NO_ID && places->each[place].key.nest != NO_ID;
	}
	g_autoptr(GArray) room = array_of(struct nested_frame);
	for (struct scan scan = scan_records(rows->scope); scan_next(&scan);) {
		const struct record *record = &scan.record;
		if (!holds_calls(record))
			continue;
		if (room->len < record->depth)
			g_array_set_size(room, record->depth);
		struct nested_frame *frames = (struct nested_frame *)room->data;
		struct nested_record nested = { record, frames, .serial = scan.serial };
		owner_id owner = rows_owner_of(rows, record->head.context);
		for (uint32_t i = 0; i < record->depth; i++) {
			if (!has_nest[record->frames[i]])
				continue;
			place_id place = page_place_of(places, owner, record->frames[i]);
			frames[nested.count++] = (struct nested_frame){
				places->each[place].key.nest,
				i ? rows_of_frame(rows, owner, record->frames[i - 1]) : NO_ID
			};
		}
		if (!nested.count)
			continue;
		nested.is_exported = record_is_exported(rows, record);
		nested.recurs = record->head.kind == RECORD_ARC &&
				(record_row(rows, record, 0) == record_row(rows, record, 1) ||
				 record->head.flags & RECORD_REENTERS);
		page_lines_count(lines, &nested);
	}
}
