// Turns a pprof file's mappings, functions and locations into the profile's images and frames.
#pragma once

#include "../common/mapped_files.h"
#include "file.h"

typedef struct PprofFrames PprofFrames;

// `is_ours` says that this program wrote the file, and `has_units` that its functions' files are
// only their units. `mapped` names the locations that are only addresses. Defects are noted in
// the file.
PprofFrames *pprof_frames_read(struct import *import, PprofFile *file, MappedFiles *mapped,
			       bool is_ours, bool has_units);
void pprof_frames_free(PprofFrames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PprofFrames, pprof_frames_free)

// The image of the first mapping, which by pprof's convention is the program itself.
image_id pprof_frames_main_image(PprofFrames *frames);
// The image of the first mapping with that path, given as a string's index; else a new image.
image_id pprof_frames_image_at(PprofFrames *frames, int64_t path);
// Sets `stack` to the location ids of a sample, leaf first, less those that the file says to drop.
// It stops growing once it is deeper than MAX_STACK_DEPTH.
void pprof_frames_of_sample(PprofFrames *frames, const Pprof__Sample *sample, GArray *stack);
