// What matters of a view, for a person who gave no threshold. It only chooses among finished
// lines, so it changes no figure.
#pragma once

#include "layout.h"

typedef struct {
	const View *view;
	uint32_t classes; // how many of them count, from the first
	bool is_whole;    // the user has chosen the rows, so all are kept
	bool *keeps;      // by section, or by place among the branches that are shown
	// What is left out: rows, their own share of the first class, and lines above and below
	// the rows that are kept. The last is known after a walk.
	uint32_t rows, lines;
	double share;
	const Section *only; // if set, its lines are walked in place of the view's
} Digest;

Digest *digest_new(const View *view, const struct style *style, uint32_t classes);
// Keeps just those lines, which must outlive it.
Digest *digest_of_lines(const View *view, const Section *lines, uint32_t classes);
void digest_free(Digest *digest);

// Goes to each line or branch that is kept, and to its names, in the order of reading. `section` is
// NULL for a branch. If the layout accumulates, `visit` must go to each class once.
typedef void line_visitor(void *data, Filler *filler, const Section *section, bool ends_section);
void digest_walk(Digest *digest, const Layout *layout, line_visitor *visit, void *data);
