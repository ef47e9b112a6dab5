// Finds the map or jitdump file in which a recorded process named its generated code. Such a file
// goes by a pid alone, and pids are used again.
#pragma once

#include "images.h"

struct jit_file {
	char *path; // a real one, which the caller frees; or NULL
	// It lies where the process put it, but was written so late that it may be another's.
	bool is_doubtful;
};

// Whether the path's base name is PREFIX, a number and SUFFIX. The number goes to *pid.
bool jit_file_is(struct span path, const char *prefix, const char *suffix, int32_t *pid);
// `path` is where the process with that pid wrote the file.
struct jit_file jit_file_find(PerfImages *images, const char *path, int32_t pid);
