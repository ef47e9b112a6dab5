// The file at the top of our archives, which says what they hold. doc/archives.md has the format.
#pragma once

#include "base/span.h"

#define MANIFEST "/opreport-like-archive.txt"

enum { MANIFEST_VERSION = 1 };

// One input. Places are paths as seen from inside its root.
struct archived_input {
	char *root;          // as seen from the archive's top
	char *profile;       // the place of its file or directory; NULL if it is made of sessions
	GPtrArray *sessions; // their names
	char *vmlinux;       // the place of the file that --vmlinux named, or NULL
	GHashTable *images;  // only for the functions below
};

struct archived_input *archived_input_new(void);
void archived_input_free(struct archived_input *input);

// A version tells apart the files that were at one recorded path at different times. The place ""
// says that the archive lacks this one.
void archived_input_set_place(struct archived_input *input, const char *path, const char *version,
			      const char *place);
// Returns NULL if nothing is said of that image.
const char *archived_input_place(const struct archived_input *input, const char *path,
				 const char *version);

// Takes an array of struct archived_input.
GBytes *manifest_write(const GPtrArray *inputs);
// Returns such an array, which is never empty and which the caller frees. Errors name no file.
GPtrArray *manifest_parse(struct span text, GError **error);
