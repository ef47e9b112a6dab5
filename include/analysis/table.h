// A profile as rows and columns: a row for each symbol in each application, a column for each
// class, and in a comparison one more column for each class's baseline.
#pragma once

#include "analysis/query.h"
#include "model/profile.h"

typedef uint32_t row_id;

struct class
{
	event_id event;
	int32_t pid, tid, cpu;
};

// The first two are shifted left by a side.
enum row_fact {
	ROW_SAMPLED = 1 << 0,  // the side states its own samples, if only as 0
	ROW_KNOWN = 1 << 2,    // the side has enough of it for a block
	ROW_MEASURED = 1 << 4, // it has a [self] line even if no report lists one
};

struct row {
	image_id application; // NO_ID if unknown or disregarded
	symbol_id symbol;
	_Alignas(8) image_id image;
	uint8_t facts;    // enum row_fact
	bool excluded;    // by -i or -e
	bool upper_bound; // its children figure is one
};

struct row_cache {
	image_id application;
	row_id row;
};

typedef struct {
	const Profile *profile;
	const struct query *query;

	// Column C is class C, and column class_count + C its baseline.
	uint32_t class_count, columns;
	struct class *classes;   // by column
	struct amount *totals;   // by column
	struct amount *unlisted; // by column: the part of the total that no row holds
	int64_t *most_hidden;    // by column: the most samples that a row missing from it can have

	Interner *rows;
	struct amount *self, *children; // row * columns + column; children may be NULL
	GArray *order;                  // all row ids, sorted
	uint32_t *positions;            // by row: its place in `order`
	GArray *shown;                  // those of them that the view lists
	bool shows_image, shows_application, wide_addresses;

	uint32_t *column_of; // by context; NO_ID if it has none
	image_id *image_of;  // by image: the one that stands for it
	symbol_id *symbol_of;
	bool disregards_applications, excludes_any;
	struct row_cache *cache; // by location
	uint32_t *stamps;        // by row
} Table;

// Notes for the user are appended to `notices`.
Table *table_new(const Profile *profile, const struct query *query, GPtrArray *notices,
		 GError **error);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

// Fails if `count` things, each with an amount in every column, are past the limit.
bool table_check_size(const Table *table, size_t count, GError **error);

enum presence { ON_BOTH_SIDES, ONLY_NEW, ONLY_OLD };
enum presence table_presence(const Table *table, row_id row);

row_id table_find_row(const Table *table, image_id application, location_id location);

static inline image_id table_application(const Table *table, context_id context)
{
	image_id application = profile_context(table->profile, context)->application;
	return application == NO_ID || table->disregards_applications
		       ? NO_ID
		       : table->image_of[application];
}

// The row of a frame of a record that has a column. Most locations are in one application only.
static inline row_id table_row_of(const Table *table, image_id application, location_id location)
{
	struct row_cache cached = table->cache[location];
	return cached.application == application && cached.row != NO_ID
		       ? cached.row
		       : table_find_row(table, application, location);
}

static inline struct row *table_row(const Table *table, row_id row)
{
	return interner_key(table->rows, row);
}

static inline uint32_t table_position(const Table *table, row_id row)
{
	return table->positions[row];
}

static inline const struct symbol *table_symbol(const Table *table, row_id row)
{
	return profile_symbol(table->profile, table_row(table, row)->symbol);
}

static inline const struct image *table_image(const Table *table, row_id row)
{
	return profile_image(table->profile, table_row(table, row)->image);
}

// An unknown application goes by the row's image.
static inline image_id row_application(const struct row *row)
{
	return row->application == NO_ID ? row->image : row->application;
}

static inline const struct image *table_app(const Table *table, row_id row)
{
	return profile_image(table->profile, row_application(table_row(table, row)));
}

static inline const struct event *table_event(const Table *table, uint32_t column)
{
	return profile_event(table->profile, table->classes[column].event);
}

static inline struct amount *table_self(const Table *table, row_id row)
{
	return table->self + (size_t)row * table->columns;
}

static inline struct amount *table_children(const Table *table, row_id row)
{
	return table->children + (size_t)row * table->columns;
}

// What the query sorts, thresholds and compares by.
static inline const struct amount *table_measure(const Table *table, row_id row)
{
	return table->query->children ? table_children(table, row) : table_self(table, row);
}

static inline bool table_compares(const Table *table)
{
	return table->columns > table->class_count;
}

// What either side holds.
static inline bool table_holds(const Table *table, unsigned holding)
{
	return (table->profile->holds[SIDE_MAIN] | table->profile->holds[SIDE_BASELINE]) & holding;
}

// As a fraction; 0 of an empty whole.
static inline double share_of(struct amount part, struct amount whole)
{
	return whole.weight != 0 ? part.weight / whole.weight : 0;
}

void amounts_add(struct amount *sums, const struct amount *parts, uint32_t count);
bool amounts_are_zero(const struct amount *amounts, uint32_t count);
// Whether the first class reaches that percentage of its whole, on either side.
bool table_reaches(const Table *table, const struct amount *parts, const struct amount *wholes,
		   double percent);
