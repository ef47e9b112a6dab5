// What our pprof files say beyond the format's own fields, so that they read back whole.
// These spellings are stored in users' files; doc/formats.md describes them.
#pragma once

#include <profile.pb-c.h>

// An event is two value types in a row: "EVENT_samples" in "count", then "EVENT", its weight.
#define PPROF_SAMPLES_SUFFIX "_samples"

// Labels of a sample.
#define PPROF_APPLICATION "application"
// The keys are as `label_keys` has them. This goes before a named label that would pass for one.
#define PPROF_NAMED "label:"
#define PPROF_BASELINE "pprof::base" // pprof's own mark on the negated samples of a baseline

// Comments, as fields with tabs between them. The first says that each location is a function's
// own address. Then come at most one machine (name, directory, MHz), and a line for each event
// (name, unit mask, period or 0 if it varies, description, mask description).
#define PPROF_MARK "opreport-like 1"
#define PPROF_MACHINE "machine"
#define PPROF_EVENT "event"
// An event whose numbers are no plain counts of samples has three more fields: one of these words,
// its resolution (see struct event), and the number that its weights were multiplied by.
#define PPROF_COUNTS "counts"
#define PPROF_WEIGHTS "weights"
#define PPROF_SHARES "shares"
// What the functions' files mean, unless they are where each starts: only the units that tell
// static functions apart, or the files of the lines on which samples fell.
#define PPROF_FILES "files"
#define PPROF_UNITS "units"
#define PPROF_LINES "lines"
// Then a line for each warning or note that was told when the file was made (kind, text).
#define PPROF_NOTICE "notice"
