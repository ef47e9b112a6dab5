// The part of an archive that belongs to one input, and is the root directory for its images.
#pragma once

#include "../common/importer.h"
#include "../common/manifest.h"
#include "import/contents.h"

struct input_root {
	struct archived_input *input; // what the manifest will say
	GPtrArray *items;             // struct content, with places as seen from this root
	GHashTable *by_place;         // a place -> its item
	GHashTable *directories;      // the places that have something below them
	GHashTable *binaries;         // those that were read for this input
	char *recording;              // the place of the last of operf's recordings, or NULL
	unsigned recording_start;     // the number of items that came before that one's
	bool has_told_secrets;        // if not, only the profile's frames tell of them
	// What import_shown_path() needs, for files that are added after the import.
	char *unpacked, *packed_name;
};

struct Contents {
	pthread_mutex_t lock; // for what is added while modules are opened
	GPtrArray *roots;
	struct content *manifest;
	char *session_dir;
	unsigned secrets;
	bool is_private, is_raw, is_only_listed;
};

// Begins the root of a new input.
struct input_root *contents_add_root(Contents *contents, const struct import *import);
void root_free(void *root);
void content_free(void *content);

static inline struct input_root *current_root(const struct import *import)
{
	const GPtrArray *roots = import->options->contents->roots;
	return roots->pdata[roots->len - 1];
}

// Whether anything is at the place, below it, or in its way.
bool root_is_taken(const struct input_root *root, const char *place);

// These take any spelling of a place, and ".." cannot lead out of the root. They return the new
// item, or NULL if the place is taken. If it holds that very file, its item is returned.
struct content *root_add_file(struct input_root *root, const char *place, const char *file,
			      enum content_kind kind);
struct content *root_add_bytes(struct input_root *root, const char *place, struct span bytes,
			       enum content_kind kind);
struct content *root_add_link(struct input_root *root, const char *place, const char *target);
