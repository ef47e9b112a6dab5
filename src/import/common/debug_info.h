// Adds what debug information knows to a profile that has been read: the source lines of symbols
// and addresses, and the functions that were inlined there. Only locations with an origin are
// asked about. Those of text and of symbolized pprof files have what their input gave them.
#pragma once

#include "import/import.h"

// Adds lines and inlined frames as `options->needs` asks. Fails if a stack gets too deep.
bool debug_info_add(Profile *profile, const struct import_options *options, GError **error);

// Does that for one location, for an importer that must see inlined functions as it reads.
// Appends the locations that stand for it to `out`, innermost first.
void debug_info_frames(Profile *profile, const struct needs *needs, location_id id, GArray *out);
