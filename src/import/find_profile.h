// Finds the profile in a directory that the user named or that was unpacked.
#pragma once

#include "common/importer.h"
#include "common/manifest.h"

enum place_kind {
	PLACE_NONE,
	PLACE_MANIFEST,       // one of our archives, whose manifest names the inputs in it
	PLACE_ARCHIVE,        // as oparchive makes it: sessions, and the images at their paths
	PLACE_SAMPLES,        // a directory of sessions
	PLACE_SESSION,        // one session's own directory
	PLACE_PERF_DIRECTORY, // as `perf record --threads` or `--kcore` makes it
	PLACE_FILE,           // a single file
};

typedef struct {
	enum place_kind kind;
	char *directory; // the directory that is of that kind
	char *contents;  // the directory or file to read
} Place;

void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

// Looks in `directory` and below. Fails if there is no profile, or more than one equally deep.
bool place_find(struct import *import, const char *directory, Place *found, GError **error);
// Returns the root for images and sources in a tar or zip. That is the directory into which
// it was unpacked, or the only directory in that. The caller frees it.
char *place_unwrap(const char *unpacked);

// For PLACE_MANIFEST, returns an array of struct archived_input, which the caller frees.
GPtrArray *place_read_manifest(const struct import *import, const Place *place, GError **error);
// Finds one of those inputs, and returns the root of its images. The caller frees it.
char *place_find_archived(const struct import *import, const Place *archive,
			  const struct archived_input *input, Place *found, GError **error);

// Whether any session in a directory of sessions has samples.
bool place_has_samples(const char *samples);
