// What OProfile knows of CPUs, and of their events where its event files are installed.
#pragma once

#include "base/base.h"

// Takes a type of CPU, such as "i386/core_2". Returns the name that reports give it, or NULL.
const char *cpu_type_name(const char *cpu_type);

// $OPROFILE_EVENTS_DIR, or else the place where OProfile installs the files.
const char *event_files_directory(void);

struct listed_event {
	uint64_t code, least_count;
	uint32_t unit_mask;
	uint32_t extra_bits;                  // that the mask sets in x86's event select register
	char *description, *mask_description; // the caller frees them
};

// Looks an event up for a type of CPU. `mask` is a number or a name, or NULL for the default.
bool event_files_find(const char *events_dir, const char *cpu_type, const char *name,
		      const char *mask, struct listed_event *found, GError **error);
