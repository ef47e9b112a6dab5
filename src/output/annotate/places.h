// Adds up samples by place. A place is whatever a line of a listing stands for, such as an
// instruction, a source line or a file. Unlike a table's rows, places overlap and cut across
// functions, and a sample still counts once in each.
#pragma once

#include "analysis/table.h"

typedef uint32_t place_id;

// What a line shows. `children` is unset unless the query asks for it.
struct cells {
	struct amounts self, children;
};

// Filled first, then finished, then read.
typedef struct Places Places;

Places *places_new(const Table *table);
void places_free(Places *places);

place_id places_add(Places *places);
// Samples at the location are the place's own, or else only pass through it.
void places_link(Places *places, location_id location, place_id place, bool own);
void places_finish(Places *places);

struct cells place_cells(const Places *places, place_id place);
struct cells row_cells(const Table *table, row_id row);

// By location, the row that it falls in if the table shows that, or else NO_ID. The caller frees
// it.
row_id *shown_rows_by_location(const Table *table);

// What listings sort and colour by: the share, as a fraction, of the children if they are shown.
double leading_share(const Table *table, struct cells cells, uint32_t class);
// The share of the own samples in the first class, which warnings tell.
double own_share(const Table *table, struct cells cells);
