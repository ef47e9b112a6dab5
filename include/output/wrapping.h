// Text that is longer than a terminal is wide.
#pragma once

#include "base/writer.h"

// Breaks the text at blanks into lines of at most `width` columns, and ends the last. Returns the
// number of lines.
unsigned put_wrapped(Writer *out, const char *text, unsigned width);
