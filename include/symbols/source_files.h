// Finds and reads the source files that an image's debug information names. Such a name comes from
// a stranger's file, so only regular files are read, and never one outside the archive or root that
// holds the image, unless it lies in a directory that the user named.
#pragma once

#include "symbols/binary.h"

// Where the user says that sources are. Any member may be NULL.
struct source_places {
	// The first base directory that starts a name is cut from it, and the rest is looked for
	// under each search directory.
	const GPtrArray *search_dirs, *base_dirs;
	const char *root; // the archive or --root, for lines that come from no image file
};

// Why a file may not be the one that the image was built from.
enum source_doubt {
	SOURCE_TRUSTED,
	SOURCE_NEWER,   // than the image, and no checksum vouches for it
	SOURCE_DIFFERS, // from the checksum in the image's DWARF 5
};

typedef struct {
	char *found; // its real path
	// Strings without their line ends, printable but for tabs. Line 1 comes first.
	GPtrArray *lines;
	enum source_doubt doubt;
} SourceFile;

// Returns the real path of the file that `binary` calls `name`, or NULL. The caller frees it.
// The search directories come first, then the name itself, within the archive or root if there is
// one, and then debuginfod if it was asked for. `binary` and `places` may be NULL.
char *source_file_find(Binary *binary, const char *name, const struct source_places *places);

// Finds and reads it. Returns NULL if there is no such file, or if it cannot be read.
SourceFile *source_file_open(Binary *binary, const char *name, const struct source_places *places);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

// What to tell the user after the file's name, such as "newer than its image"; NULL if trusted.
const char *source_doubt_text(enum source_doubt doubt);

// A line of text with all that is unprintable escaped, but for tabs. The caller frees it.
char *printable_line(struct span line);
