// The verdict of --fail-above in sentences, for the head of a report and for standard error.
#pragma once

#include "analysis/gate.h"

// The verdict, and then a line for each of the functions that grew and fell most. The lines have no
// ends, and there are none if `gate` is NULL. The caller frees the array.
GPtrArray *gate_lines(const Gate *gate);

// Adds a warning if the verdict is UNDECIDED.
void warn_if_undecided(const Gate *gate, GPtrArray *notices);
