// Finds the profile in a directory that the user named or that was unpacked.
#pragma once

#include "common/importer.h"

enum place_kind {
	PLACE_NONE,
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
// Whether any session in a directory of sessions has samples.
bool place_has_samples(const char *samples);
