// Tar and zip files, which are unpacked before anything in them is read.
#pragma once

#include "io/stream.h"

// Writes the contents of an unread stream for which stream_is_archive() holds into a new scratch
// directory, and returns that. Only directories, regular files and links are made, and nothing
// leads outside. Of two entries with one name the later stays.
// A failed checksum is an error. If the archive only ends early, what came before is kept, and
// stream_damage() says why.
const char *stream_unpack(Stream *stream, GError **error);
