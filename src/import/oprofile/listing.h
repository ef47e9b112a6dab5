// Lists the sample files that a specification selects, and their images, without reading either.
#pragma once

#include "import/operf.h"
#include "session_images.h"

struct listed_file {
	char *path;
	unsigned session;        // an index into the listing's sessions
	struct sample_name name; // borrows from `path`
	struct header_layout stated;
	struct session_image *app, *image, *callee; // only a file of arcs has a callee
	uint64_t base, callee_base;                 // what to add to a key to get an offset
};

// What our operf has stored in place of sample files.
struct listed_recording {
	char *directory;
	unsigned session;
	char *place; // in the archive that is being made, or NULL
};

typedef struct {
	struct import *import;
	SessionImages *images;
	GArray *files;      // struct listed_file, session by session in the order of their paths
	GArray *recordings; // struct listed_recording, likewise
	GString *places;    // the sessions, as messages name them
	unsigned found;     // the number of sample files, selected or not
	unsigned skipped;   // the number of files and directories that were of no use
} Listing;

// The directories of the sessions in `samples` that session: and session-exclude: choose. Fails
// if none is left. `archive` is NULL unless `samples` lies in one.
GPtrArray *sessions_choose(const Spec *spec, const char *samples, const char *archive,
			   GError **error);

// Files of arcs are listed only if the import needs calls. Warns of what the recorder lost.
Listing *listing_new(struct import *import, const GPtrArray *sessions, const char *archive,
		     GError **error);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

// Warns that a file is left out; `defect` continues "which ...". Past the first few they are only
// counted, for listing_tell_skipped() to report.
void listing_skip(Listing *listing, const char *path, const char *defect);
void listing_tell_skipped(const Listing *listing);

// Puts the files into the archive that is being made, if any is, together with their sessions'
// statistics, generated code and logs. listing_new() does this.
void listing_keep(const Listing *listing, const GPtrArray *sessions);

// Adds the samples of the recordings, which are not read before this.
bool listing_import_recordings(const Listing *listing, GError **error);

// Through the opreport link and under --verbose, prints the files on standard output.
void listing_print_as_opreport(const Listing *listing);
