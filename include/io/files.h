// Files whose names come from a profile, and so cannot be trusted to be what they claim.
#pragma once

#include "base/span.h"

#include <sys/stat.h>

// Opens a regular file for reading, never blocking on a FIFO or touching a device. -1 on failure.
int file_open_regular(const char *path, struct stat *status, GError **error);

// The contents of a regular file, with a NUL behind them, refused past MAX_WHOLE_BYTES.
GBytes *file_read(const char *path, GError **error);
// The same for a file of any size, whose pages are read as they are touched. No NUL follows them.
GBytes *file_map(const char *path, struct stat *status, GError **error);

bool is_directory(const char *path);
bool is_regular_file(const char *path);
// Looks at the first bytes, which does not make it a used file; see used_files.h.
bool is_elf_file(const char *path);

static inline double seconds_of(struct timespec time)
{
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Whether a path leads through a directory, going by their texts.
static inline bool is_below(const char *path, const char *directory)
{
	return g_str_has_prefix(path, directory) && path[strlen(directory)] == '/';
}

// The canonical path of what `path` names for a process whose root directory is `root`: neither
// ".." nor a link leads out. `root` is canonical, or "" for the real root. NULL, with the cause
// in errno, if nothing is there or it cannot be reached.
char *path_resolve(const char *root, const char *path);

// Returns the shortest relative path by which a link at `link` leads to `target`. Both are
// absolute and have no ".", ".." or doubled slash. The caller frees the result.
char *path_from(const char *link, const char *target);

// Whether an errno value means only that there is no such file.
bool means_absent(int cause);

// The names in a directory, sorted, without "." and ".."; empty if it cannot be read.
GPtrArray *directory_names(const char *path);
// The same, with *cause set to 0 or to the errno value that kept names from being read.
GPtrArray *directory_names_checked(const char *path, int *cause);

// Appends to `files` the path of everything below `directory` that is no directory, in sorted
// order. Links are not followed, and directories named `skipped` (may be NULL) are not entered.
void directory_walk(const char *directory, const char *skipped, GPtrArray *files);
// The same, and `unreadable` is called for each directory that is there but cannot be read.
typedef void directory_failure(void *data, const char *directory, int cause);
void directory_walk_checked(const char *directory, const char *skipped, GPtrArray *files,
			    directory_failure *unreadable, void *data);

// When a file, or the newest file below a directory, was last written: in seconds since 1970, or 0
// if there is none.
double last_written(const char *path);
