// Where the report goes. A file is replaced only by a whole report.
#pragma once

#include "base/writer.h"
#include "sources.h"

typedef struct {
	Writer *out;
	char *path;            // NULL for standard output
	const char *temporary; // NULL if `path` is written in place, as a device is
} Destination;

// Refuses a path that is one of the inputs or lies inside one, and any object file or
// recording. A path such as /dev/stdout continues that stream, and NULL is standard output.
bool destination_open(Destination *destination, const char *output, const Sources *sources,
		      GError **error);
// A reader that went away is no failure.
bool destination_finish(Destination *destination, GError **error);
void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)
