// A comparison in sentences, for the head of a report.
#pragma once

#include "output/format.h"

// What was compared, both totals and their change, and what is known of the noise: a line each,
// without its end. Empty unless there is a --baseline. The caller frees the array.
GPtrArray *verdict_lines(const Table *table);

// The change of what is compared, in brief: "+1.20 s (+35.0%)" by cost, or "+4.20" in points of
// share, and " *" if it is beyond noise. The caller frees it.
char *describe_change(const Scope *scope, uint32_t class, struct change change);
