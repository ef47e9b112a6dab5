// Turns the labels of a pprof file's sample into those of the profile.
#pragma once

#include "locations.h"

struct sample_labels {
	GArray *all;          // struct label, in the order that struct labels wants
	image_id application; // NO_ID if the sample names none
	bool is_baseline, has_columns;
};

// `labels->all` is emptied first. `is_ours` says that this program wrote the file.
void pprof_read_labels(Profile *profile, PprofFile *file, PprofFrames *frames, bool is_ours,
		       const Pprof__Sample *sample, struct sample_labels *labels);
