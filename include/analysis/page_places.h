// What a frame is to the page: a place, which is code that is the same in each of its tables.
#pragma once

#include "analysis/exported_rows.h"
#include "analysis/page_lines.h"

typedef uint32_t place_id;

struct place {
	struct {
		row_id row;
		nest_id nest;
		uint64_t image, file; // an id, and a string of the profile
	} key;
	location_id location; // the first of them; NO_ID for a row at the root of stacks
};

typedef struct {
	const Table *table;
	// Those on the page's stacks come first, in the order of their rows.
	struct place *each;
	uint32_t on_stacks;
	// By location: the first owner that it was seen with, and its place there.
	struct usual_place {
		owner_id owner;
		place_id place;
	} * usual;
	Catalog *others; // for all other owners, and for roots
} PagePlaces;

// Finds the places of all stacks and arcs, and adds their nests to `lines` unless that is NULL.
PagePlaces *page_places_new(const Table *table, PageLines *lines, bool keeps_stacks);
void page_places_free(PagePlaces *places);

// `location` is NO_ID for a root. Any thread may ask.
place_id page_place_in_row(const PagePlaces *places, row_id row, location_id location);

static inline place_id page_place_of(const PagePlaces *places, owner_id owner, location_id location)
{
	struct usual_place usual = places->usual[location];
	return G_LIKELY(usual.owner == owner)
		       ? usual.place
		       : page_place_in_row(places,
					   rows_of_frame(places->table->rows, owner, location),
					   location);
}

// Counts all stacks and arcs into the lines that page_places_new() was given.
void page_places_count_lines(const PagePlaces *places, PageLines *lines);
