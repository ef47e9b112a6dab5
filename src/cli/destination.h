// Where the report goes. A file is replaced only by a whole report.
#pragma once

#include "terminal.h"

typedef struct {
	Writer *out;
	const char *name;      // as the user gave it
	char *path;            // NULL for standard output
	const char *temporary; // NULL if `path` is written in place, as a device is
	Pager pager;           // may be attached to `out`
} Destination;

// Refuses any object file or recording. A path such as /dev/stdout continues that stream, and NULL
// is standard output. `output` is borrowed.
bool destination_open(Destination *destination, const char *output, GError **error);
// Refuses to replace a file that the run has read, and waits for the pager. A reader that went away
// is no failure.
bool destination_finish(Destination *destination, GError **error);
void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)
