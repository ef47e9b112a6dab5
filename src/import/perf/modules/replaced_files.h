// Several files may be at one path during a recording. Unless the mappings have build-ids, perf
// reads one for the path only as it finishes, and that says nothing of the files before.
#pragma once

#include "base/interner.h"

#include <sys/stat.h>

typedef struct ReplacedFiles ReplacedFiles;

// The name and status are the recording's. `status` is NULL for a pipe.
ReplacedFiles *replaced_files_new(const char *name, const struct stat *status);
void replaced_files_free(ReplacedFiles *replaced);

// Notes, in order of time, that a module was mapped from that path and device. `time` is 0 if it
// was mapped before the recording began.
void replaced_files_add(ReplacedFiles *replaced, uint32_t module, const char *path, dev_t device,
			uint64_t time);
// Returns the module that was last mapped in this one's place, or NO_ID if none has replaced it.
uint32_t replaced_files_successor(const ReplacedFiles *replaced, uint32_t module);
// Whether a file of this host was written on the module's device while perf recorded.
bool replaced_files_written_meanwhile(const ReplacedFiles *replaced, uint32_t module,
				      const struct stat *file);
// Whether that was surely after the module was first mapped, given the time of the last record.
bool replaced_files_written_after_mapping(const ReplacedFiles *replaced, uint32_t module,
					  const struct stat *file, uint64_t last_time);
