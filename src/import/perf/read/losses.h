// Tells the user what a recording lacks. When `archive` rewrites one, the causes of some losses go,
// so their notices are stored in the new recording and told from there.
#pragma once

#include "reader.h"

struct losses {
	const PerfImages *images;
	struct reader_totals totals;
	struct left_out left_out;
};

void losses_tell(const struct losses *losses, const char *name);
// Returns the notices to store, which the caller frees. `stream` is the recording.
GPtrArray *losses_to_store(const struct losses *losses, const Stream *stream);
