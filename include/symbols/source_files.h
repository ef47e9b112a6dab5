// Finds and reads the source files that a profile or an image's debug information names. Either may
// be a stranger's. So only source code is read, and never a file outside the archive or root,
// unless it lies in a directory that the user named.
#pragma once

#include "symbols/binary.h"

// Where the user says that sources are. Any member may be NULL.
struct source_places {
	// The first base directory that starts a name is cut from it, and the rest is looked for
	// under each search directory.
	const GPtrArray *search_dirs, *base_dirs;
	const char *root; // the archive, tar or --root, for lines of an image that has no root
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

// Returns the absolute path by which the user knows the file that `binary` calls `name`. The caller
// frees it. The search directories come first, then the name itself, within the archive or root if
// there is one, and then debuginfod if it was asked for. `binary` may be NULL.
char *source_file_path(Binary *binary, const char *name, const struct source_places *places);

// Finds and reads it. Returns NULL if there is no such file or it cannot be read, and also if it is
// not source code; only then is *is_withheld set to true.
SourceFile *source_file_open(Binary *binary, const char *name, const struct source_places *places,
			     bool *is_withheld);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

// What to tell the user of a file that is withheld.
#define WITHHELD_SOURCE "does not look like source code"
#define HOW_TO_ALLOW_SOURCE "if you trust the profile, name the file's directory with --search-dirs"

// What to tell the user after the file's name, such as "newer than its image"; NULL if trusted.
const char *source_doubt_text(enum source_doubt doubt);

// A line of text with all that is unprintable escaped, but for tabs. The caller frees it.
char *printable_line(struct span line);
