// Writes a set of files as a directory or as a tar, either whole or not at all.
#pragma once

#include "base/progress.h"

#include <time.h>

// It has one of `file`, `bytes` and `target`.
struct pack_entry {
	char *place; // its canonical path, with the pack's top as the root directory
	char *file;  // the regular file to copy, with its time and permissions
	GBytes *bytes;
	char *target;  // it is a symbolic link to that place
	time_t latest; // unless this is 0, the copy's time is no later
	uint64_t size; // set by pack_write(); 0 for a link, and for a file that was stored already
};

typedef struct {
	const char *path;
	bool is_tar;     // then the end of the path tells the compression
	bool is_private; // only its owner may read it
	// Unless this is NULL, the directory holds an earlier pack, which gives way file by file.
	// What lies in a place that ends like this is replaced whole, so the two are not mixed.
	const char *renewed;
	unsigned jobs; // the threads that compress a tar
	Progress *progress;
	uint64_t size; // of the tar, once it is written
} Pack;

// Chooses a tar or a directory by the end of the path. Fails for an ending such as ".zip", which
// promises a format that is not written.
bool pack_choose_format(Pack *pack, GError **error);
// Fails if the path is taken by anything other than a directory, or an empty file for a tar.
bool pack_check_path(const Pack *pack, GError **error);

// Writes each struct pack_entry in turn, and makes missing parent directories. No entry may lie
// below another. A tar holds one directory, which is named after it. An existing directory is
// added to. Unless it is `renewed`, it must have none of the names at the pack's top.
bool pack_write(Pack *pack, GPtrArray *entries, GError **error);
