// Says why perf could not record, and what to do about it. The caller frees each text.
#pragma once

#include "machine.h"
#include "recording.h"

// `said` is what perf printed before it gave up.
char *explain_refusal(const struct recording *asked, const struct rights *rights, const char *said);
bool lacks_memory(const char *said);
// perf's own reason, on one line and without its usage.
char *perf_failure(const char *said);
