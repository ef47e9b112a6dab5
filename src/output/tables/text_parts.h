// The parts of the text format that have layouts of their own.
#pragma once

#include "output/wrapping.h"
#include "screen.h"

#define PLAIN "\033[0m" // ends a colour

// Starts the colour of a row or a node.
void put_colour(Writer *out, const View *view, const Section *section, const struct line *line);
// The line between two blocks.
void put_rule(Writer *out, size_t width, bool colour);
// Such as "1.19 s in 2370 samples". The caller frees it.
char *describe_total(const struct event *event, struct figure total);
// Any view, for a person at a terminal.
void put_screen(Writer *out, const View *view, const struct style *style);
// Its first lines: the totals and what had no room, and the titles of the columns.
void put_screen_sentences(Writer *out, const Screen *screen);
void put_screen_headings(Writer *out, const Screen *screen);
// The image summary.
void put_summary(Writer *out, const Layout *layout, bool with_titles);
// One of perf's call chain views, under a row. `screen` is NULL unless it is to fit one.
void put_tree(Writer *out, const View *view, row_id row, const Screen *screen);
