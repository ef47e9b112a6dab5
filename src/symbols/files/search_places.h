// The places in which files may be looked for. The cache owns them, so that a binary can go on
// looking for its split DWARF when its finder is gone. Any thread may ask.
#pragma once

#include "debuginfod.h"
#include "image_tree.h"

#define SYSTEM_DEBUG_FILES "/usr/lib/debug"

struct places {
	GPtrArray *roots; // canonical; "" alone stands for this host
	bool confined;
	GPtrArray *trees;       // ImageTree, one for each item of --image-path
	Debuginfod *debuginfod; // NULL unless it was asked for
};

// Returns the root that holds a real file, or NULL.
const char *places_root_of(const struct places *places, const char *file);
// Returns a real file's path as seen from inside its root.
const char *places_inside_root(const struct places *places, const char *file);

// These return the real path of a regular file, or NULL. The caller frees it.
char *places_at_path(const struct places *places, const char *path);
// Looks for DIRECTORY/.build-id/ab/cdef followed by the suffix.
char *places_under_build_id(const struct places *places, const char *directory,
			    const char *build_id, const char *suffix);
// `kind` is "elf", "debug", "vdso" or "kallsyms".
char *places_in_perf_cache(const struct places *places, const char *build_id, const char *kind);

// These ask each tree of --image-path. The caller frees the array, but not the paths.
GPtrArray *places_by_name(const struct places *places, const char *name);
GPtrArray *places_by_build_id(const struct places *places, const char *build_id, bool kallsyms);

// Returns DIRECTORY/.build-id/ab/cdef followed by the suffix. The caller frees it.
char *build_id_path(const char *directory, const char *build_id, const char *suffix);
