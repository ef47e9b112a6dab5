// Lines with a cursor, of which a window is drawn at a time. Only what is drawn is formatted, so a
// scroll costs the same however many lines it has.
#pragma once

#include "output/format.h"

typedef struct Scroll Scroll;

// The view's rows, or its top-down tree with the light branches folded. The view must outlive it.
Scroll *scroll_of_view(const View *view);
// One row's block in a call graph, with the cursor on its own line. The row need not be shown.
Scroll *scroll_of_block(const View *view, row_id row);
// Lines that may hold colours. The first few are titles, which stay at the top.
Scroll *scroll_of_text(struct span text, uint32_t titles);
void scroll_free(Scroll *scroll);

// These count from 0, without titles and without what is folded.
uint32_t scroll_count(const Scroll *scroll);
uint32_t scroll_cursor(const Scroll *scroll);
// The row that the line at the cursor names; NO_ID in a text, or if there is no line.
row_id scroll_row(const Scroll *scroll);

// Both stop at the ends.
void scroll_move(Scroll *scroll, int64_t lines);
void scroll_turn(Scroll *scroll, int pages);
// Each puts the cursor on a line, and that into the middle of the window, unfolding what hides it.
// The second takes the first line that names the row, if there is one.
void scroll_select(Scroll *scroll, uint32_t line);
void scroll_select_row(Scroll *scroll, row_id row);
// Selects the next (1) or the previous (-1) line with that text, going round at the ends, or with 0
// the first. Case and blanks do not count, and an ellipsis is any text. False if there is none.
bool scroll_find(Scroll *scroll, const char *text, int direction);
// Folds or unfolds the node at the cursor. False if it has nothing below it.
bool scroll_fold(Scroll *scroll);

// Writes at most `style->height` lines, and returns which of them has the cursor; NO_ID if none.
uint32_t scroll_draw(Scroll *scroll, Writer *out, const struct style *style);
