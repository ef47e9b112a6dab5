// The files of a profile that holds only addresses and what was mapped there. Each is a module,
// whose offsets count from the start of the file.
#pragma once

#include "modules.h"

// What the profile says of a file. Absent parts are empty or zero.
struct mapped_file {
	const char *path, *build_id;
	uint64_t inode;
	bool is_unplaced; // no mapping is known, so its offsets are the addresses it was linked for
};

typedef struct {
	Modules *modules;
	Interner *known;
	double written; // when the profile was complete, in seconds since 1970; 0 if unknown
} MappedFiles;

// `stated_end` is when the profile says that it ended, in seconds since 1970, or 0.
MappedFiles *mapped_files_new(struct import *import, const Stream *stream, double stated_end,
			      GError **error);
void mapped_files_free(MappedFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MappedFiles, mapped_files_free)

// Returns the file's module, which is added unless it is known.
struct module *mapped_files_add(MappedFiles *files, struct mapped_file file);
