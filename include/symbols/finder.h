// Finds the files that a profile names, and opens each once. Any thread may ask.
#pragma once

#include "symbols/binary.h"

// Owns every Binary opened through it, and outlives the finders that share it.
typedef struct BinaryCache BinaryCache;

BinaryCache *binary_cache_new(void);
void binary_cache_free(BinaryCache *cache);
// Frees every Binary, once nothing refers to one any more.
void binary_cache_empty(BinaryCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BinaryCache, binary_cache_free)
// Takes over a binary that was made without a finder, and returns it.
Binary *binary_cache_adopt(BinaryCache *cache, Binary *binary);
// For a file from a tar or zip of --image-path, returns its path as if that were a directory, which
// the caller frees. For any other file the result is NULL.
char *binary_cache_shown_path(BinaryCache *cache, const char *file);

struct search_places {
	// With either of these, nothing outside them is used.
	const char *archive, *root;
	const GPtrArray *image_paths; // directories, or ELF, tar or zip files; may be NULL
	bool debuginfod;
};

typedef struct Finder Finder;

// Fails if a place is not there or cannot be unpacked, or if debuginfod is wanted and cannot be
// used.
Finder *finder_new(BinaryCache *cache, const struct search_places *wanted, GError **error);
void finder_free(Finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

// Whether paths lead into an archive or root rather than to this host's own files.
bool finder_is_confined(const Finder *finder);

// Returns the regular file at a recorded path, or NULL. The caller frees it.
char *finder_at_path(const Finder *finder, const char *path);
// Returns the copy of /proc/kallsyms in the archive or root, or NULL. The caller frees it.
char *finder_saved_kallsyms(const Finder *finder);
// Returns the files under the image paths that have the base name of `path`, or else that of its
// kernel module. The result is NULL if there are none, and belongs to the finder.
const GPtrArray *finder_by_name(Finder *finder, const char *path);
// Returns one of those files if they are all of one build, or else NULL.
const char *finder_only_build(const GPtrArray *files);
// Returns a file with that build-id from perf's cache, or NULL. The caller frees it. `kind` is
// "elf", "vdso" or "kallsyms".
char *finder_in_perf_cache(const Finder *finder, const char *build_id, const char *kind);
// Does the same, and also looks in the image paths. For "elf" /usr/lib/debug and debuginfod are
// tried too, and last of all a debug file, which has the names but neither code nor unwind tables.
char *finder_by_build_id(Finder *finder, const char *build_id, const char *kind);
// Does the same for a debug file or an unstripped copy.
char *finder_debug_file(Finder *finder, const char *build_id);

// These take a real file's path, and return NULL if it is unreadable or not of that kind. An ELF
// image takes its names and lines from the richest file of the same build that can be found.
Binary *finder_open_elf(Finder *finder, const char *file);
Binary *finder_open_kallsyms(Finder *finder, const char *file);
Binary *finder_open_jit_map(Finder *finder, const char *file);
// Returns the vDSO of the running kernel, or NULL.
Binary *finder_open_own_vdso(Finder *finder);

// Whether a recorded build-id is `actual`. Recordings pad short ones with zeros, and cut long ones.
bool build_ids_match(const char *recorded, const char *actual);
