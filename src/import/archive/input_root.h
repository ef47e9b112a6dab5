// The part of an archive that belongs to one input, and is the root directory for its images.
#pragma once

#include "../common/archive_files.h"
#include "../common/manifest.h"

#include <pthread.h>

struct shelf {
	struct archived_input *input; // what the manifest will say
	GPtrArray *items;             // struct content, with places as seen from this root
	GHashTable *by_place;         // a place -> its item
	GHashTable *directories;      // the places that have something below them
	GHashTable *binaries;         // those that were read for this input
	bool has_told_secrets;        // if not, only the profile's frames tell of them
	// What import_shown_path() needs, for files that are added after the import.
	char *unpacked, *packed_name;
};

struct Contents {
	pthread_mutex_t lock; // for what is added while modules are opened
	GPtrArray *shelves;
	struct content *manifest;
	char *session_dir;
	unsigned secrets;
	bool is_private, is_raw, is_only_listed;
};

// Begins the shelf of a new input.
struct shelf *contents_add_shelf(Contents *contents, const struct import *import);

static inline struct shelf *current_shelf(const struct import *import)
{
	const GPtrArray *shelves = import->options->contents->shelves;
	return shelves->pdata[shelves->len - 1];
}

// Whether anything is at the place, below it, or in its way.
bool shelf_is_taken(const struct shelf *shelf, const char *place);

// These take any spelling of a place, and ".." cannot lead out of the root. They return the new
// item, or NULL if the place is taken. If it holds that very file, its item is returned.
struct content *shelf_add_file(struct shelf *shelf, const char *place, const char *file,
			       enum content_kind kind);
struct content *shelf_add_bytes(struct shelf *shelf, const char *place, struct span bytes,
				enum content_kind kind);
struct content *shelf_add_link(struct shelf *shelf, const char *place, const char *target);
