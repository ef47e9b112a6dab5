// Lets the readers of other text formats leave the text of `perf report` alone.
#pragma once

#include "base/span.h"

// Whether a line has a percentage and, further on, the mode that perf puts before a symbol.
bool resembles_perf_row(struct span line);
// Whether any line of the text does, or is the header of such rows.
bool holds_perf_report(struct span text);
