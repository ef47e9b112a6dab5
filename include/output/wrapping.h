// Text that is longer than a terminal is wide.
#pragma once

#include "base/writer.h"

// How many columns of a terminal a text takes.
long text_width(const char *text);
// The end of as much of a text as fits so many columns.
const char *past_columns(const char *text, long columns);

// Breaks the text at blanks into lines of at most `width` columns, and ends the last. Returns the
// number of lines.
unsigned put_wrapped(Writer *out, const char *text, unsigned width);
