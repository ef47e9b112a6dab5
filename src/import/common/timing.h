// Which times of an input are taken, and in which slices they are counted. See model/times.h.
#pragma once

#include "importer.h"

// Call these two before any sample is counted. If the first says so, the importer must find out the
// stamp of the last sample for the second; if not, any will do. `first` is 0 if it is not yet
// known.
bool timing_needs_last(const struct import *import, uint64_t first);
void timing_begin(struct import *import, struct stamps stamps);
// Afterwards, for an input that has times. `lifetime` is that of struct run. Fails if --slice makes
// too many slices.
bool timing_end(struct import *import, struct stamps stamps, uint64_t lifetime, GError **error);

// Whether the user has asked for anything that samples without a time cannot give.
bool timing_is_required(const struct import *import);
// For inputs that have no times: refuses that.
bool import_check_timeless(const struct import *import, const char *name, GError **error);

// Whether stacks or moments are counted by slices.
static inline bool timing_has_slices(const struct import *import)
{
	return import->keys & BY_TIME || import->options->needs.moments;
}

// The slice to count a time in. Any thread may ask. It may reach past what time: takes.
struct stretch timing_slice(const struct import *import, uint64_t time);

// Says where a side's recordings have samples, for when time: found none. The caller frees it.
char *timing_describe(const struct import *import);
