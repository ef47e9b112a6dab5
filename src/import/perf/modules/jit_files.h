// Finds the map or jitdump file in which a recorded process named its generated code. Such a file
// goes by a pid alone, and pids are used again.
#pragma once

#include "recorded_images.h"

struct jit_file {
	char *path;            // a real one, which the caller frees; or NULL
	bool is_where_written; // it is no copy, so its date tells when a process wrote it
	bool is_doubtful;      // that was so late that it may have been another process
};

// Whether the path's base name is PREFIX, a number and SUFFIX. The number goes to *pid.
bool jit_file_is(struct span path, const char *prefix, const char *suffix, int32_t *pid);
// `path` is where the process with that pid wrote the file.
struct jit_file jit_file_find(PerfImages *images, const char *path, int32_t pid);
// Whether such a file was last written before that process started. `born` is that time by the
// recording's clock, or 0 if it ran already. All records must have been read.
bool jit_file_predates(const PerfImages *images, const char *file, int32_t pid, uint64_t born);
