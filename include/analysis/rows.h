// What the rows of a table are. A row is a key of any granularity: as much of a location's code and
// of a context's owner as the table tells apart, with the rest left blank.
#pragma once

#include "analysis/owners.h"

typedef uint32_t row_id;

// The place of samples that lie somewhere in their symbol, at an address that is not known.
#define ANYWHERE UINT64_MAX

// What is blank is NO_ID, 0 or NULL.
struct row_key {
	owner_id owner;
	image_id application; // the owner's, or the image itself under --merge=lib
	image_id image;
	symbol_id symbol;
	uint64_t place; // the line or the address
	uint64_t file;  // a string of the profile, widened so that the key has no padding
};

struct row {
	struct row_key key;
	// The first location that falls in it, or NO_ID if it has no code; and that location's
	// owner.
	location_id location;
	owner_id owner;
	// Each has a bit for each side. A function that the input names without telling its own
	// samples is in neither.
	uint8_t sampled; // the side states its own samples, if only as 0
	uint8_t known;   // it is on a stack or an arc of that side, so its own samples are known
	bool excluded;   // by -i or -e
};

// The rows that stand at the root of an owner's stacks, outermost first.
struct roots {
	uint32_t count;
	row_id rows[KEYS];
};

typedef struct {
	const Scope *scope;
	struct row_keys keys;
	Owners *owners;
	Catalog *all;
	// Most locations fall in one row only, which is found here without hashing. By location:
	row_id *usual_row;
	owner_id *
		usual_owner; // whose row that is; NULL if there is only one owner, or with `stride`
	// Threads and slices run the same code. If they are few, `usual_row` has a part of this
	// size for each of them; else this is 0.
	size_t stride;
	location_id location_mask; // 0 if each owner has just one row, and else all ones
	struct roots *roots;       // by owner; NULL if the keys make none
	GPtrArray *labels;         // by row, where it is not called by its symbol; NULL if all are
} Rows;

Rows *rows_new(const Scope *scope, struct row_keys keys, GError **error);
void rows_free(Rows *rows);

// `location` is NO_ID for samples without any frame. Returns NO_ID if they have no row either.
row_id rows_find(const Rows *rows, owner_id owner, location_id location);

// The row that holds a row of a finer table with the same owners.
row_id rows_find_around(const Rows *rows, const Rows *finer, row_id part);

// The row of a frame of a record that is in some class.
static inline row_id rows_of_frame(const Rows *rows, owner_id owner, location_id location)
{
	return G_LIKELY(!rows->usual_owner || rows->usual_owner[location] == owner)
		       ? rows->usual_row[owner * rows->stride + (location & rows->location_mask)]
		       : rows_find(rows, owner, location);
}

// The same for all frames of a record, with what they share worked out once.
static inline void rows_of_frames(const Rows *rows, owner_id owner, const struct record *record,
				  row_id *restrict found)
{
	const row_id *usual = rows->usual_row + owner * rows->stride;
	const location_id *frames = record->frames, mask = rows->location_mask;
	uint32_t depth = record->depth;
	for (uint32_t i = 0; !rows->usual_owner && i < depth; i++)
		found[i] = usual[frames[i] & mask];
	for (uint32_t i = 0; rows->usual_owner && i < depth; i++)
		found[i] = rows_of_frame(rows, owner, frames[i]);
}

static inline owner_id rows_owner_of(const Rows *rows, context_id context)
{
	return rows->owners->of_context[context];
}

// The row of one of a record's frames.
static inline row_id record_row(const Rows *rows, const struct record *record, uint32_t frame)
{
	return rows_of_frame(rows, rows_owner_of(rows, record->head.context),
			     record->frames[frame]);
}

// A call within one file or one image makes no arc, while a function may call itself.
static inline bool rows_call_themselves(const Rows *rows)
{
	return grain_has_symbols(rows->keys.grain);
}

static inline uint32_t rows_count(const Rows *rows)
{
	return rows->all->count;
}

static inline const struct row *row_at(const Rows *rows, row_id row)
{
	return catalog_at(rows->all, row);
}

// The start of its slice of time, or 0 if it has none.
static inline uint64_t row_start(const Rows *rows, row_id row)
{
	owner_id owner = rows->keys.owner & BY_TIME ? row_at(rows, row)->key.owner : NO_ID;
	return owner == NO_ID ? 0 : label_slice(owner_at(rows->owners, owner)->key.labels).start;
}

// What a row is called. What does not apply to it is NULL or 0.
struct row_names {
	const struct image *image;
	const struct image *application; // the image, where the application is not known
	const struct symbol *symbol;
	const char *name;  // the symbol's as the query shows it; NULL for an unnamed row
	const char *shown; // the same, but an unnamed row is spelled out
	uint64_t address;
	struct source_line line;
	const struct owner *owner;
};

struct row_names row_names(const Rows *rows, row_id row);

// One text for pictures and stacks: the symbol, the symbol and its line, the file, the image or the
// owner.
const char *row_label(const Rows *rows, row_id row);
