// A view's columns and names, fitted to the width of a terminal.
#pragma once

#include "digest.h"

enum { COLUMN_GAP = 2 };

typedef struct {
	const struct style *style;
	Layout *layout;    // the columns that fit, each with its width
	Digest *digest;    // its `classes` are those that fit
	GPtrArray *labels; // by row, for those that are shown: the short label, as in a tree
	GPtrArray *names; // the same for the column of functions: cut, and different where they are
	const struct image *only_image; // if all rows have one, which then has no column
	GString *dropped;   // the titles of columns that had no room, and that the user would miss
	size_t deepest;     // the widest guides of any tree
	bool prunes_chains; // the threshold has cut a tree under a row
} Screen;

// If `only` is not NULL, nothing but its lines is measured and shown.
Screen *screen_new(const View *view, const struct style *style, const Section *only);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

// How many columns of the terminal one class takes, and a whole line.
long screen_class_width(const Screen *screen);
long screen_line_width(const Screen *screen);

// Each writes one line, without colours and without its end.
void put_screen_titles(Writer *out, const Screen *screen);
void put_screen_line(Writer *out, const Screen *screen, Filler *filler);

// A tree's node behind the guides that lead to it, in at most `room` columns. A deep tree takes
// narrower steps, and beyond that "[+N]" stands for the outer N levels. The caller frees it.
char *node_fitted(const char *guides, size_t deepest, const char *label, long room);
