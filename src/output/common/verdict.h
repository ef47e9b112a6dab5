// A comparison in sentences, for the head of a report.
#pragma once

#include "output/format.h"
#include "output/gate_lines.h"

// What was compared, both totals and their change, and what is known of the noise: a line each,
// without its end. Empty unless there is a --baseline. The caller frees the array.
GPtrArray *comparison_lines(const Table *table);
// The lines of the gate, and then those.
GPtrArray *verdict_lines(const View *view);

// Appends something like "from 1.99 s to 0.80 s, -59.8%".
void append_costs(GString *text, const struct event *event, struct measure measure);

// The change of what is compared, in brief: "+1.20 s (+35.0%)" by cost, or "+4.20" in points of
// share, and " *" if it is beyond noise. The caller frees it.
char *describe_change(const Scope *scope, uint32_t class, struct change change);
