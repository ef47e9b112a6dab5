// The parts of the text format that have layouts of their own.
#pragma once

#include "layout.h"

// The image summary.
void put_summary(Writer *out, const Layout *layout, bool with_titles);
// One of perf's call chain views, under a row.
void put_tree(Writer *out, const View *view, row_id row);
// Breaks the text at blanks into lines of at most `width` columns, and ends the last. Returns how
// many lines that takes on the screen.
unsigned put_wrapped(Writer *out, const char *text, unsigned width);
