// A view as the lines of a table, in the order in which they are read. The lines come in sections:
// a row with its details, a call graph block, an application with its images, or a whole tree.
#pragma once

#include "analysis/view.h"

enum line_kind {
	LINE_ROW,
	LINE_CALLER,
	LINE_CALLEE,
	LINE_SELF, // a row's own samples, among its callees
	LINE_PART, // an address under its symbol, or an image under its application
	LINE_NODE, // of the top-down tree
};

struct line {
	enum line_kind kind;
	const Table *table; // with the row that the line names
	row_id row;
	location_id site; // of a call; see struct arc
	uint32_t node;    // in the top-down tree
	// Of a line that is neither a row nor a node: its samples, and what they are a share of.
	struct amounts parts, wholes;
};

// Starts out zeroed, and may be filled again and again.
typedef struct {
	GArray *lines;
	row_id row; // whose section it is, in the view's main table; NO_ID in a summary or a tree
	CallBlock block;
	uint32_t fetched; // private to view_section()
} Section;

void section_clear(Section *section);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Section, section_clear)

// Views of branches have none.
uint32_t view_section_count(const View *view);
// Fills the section and returns its lines. Any thread may ask.
const GArray *view_section(const View *view, uint32_t index, Section *section);

// On a line that is no row, `self` is a share of the list that the line is in, and `children` is
// the same samples as a share of all.
// Outside a comparison only the `now` of each measure is written.
void line_figures_set(const View *view, const struct line *line, uint32_t class,
		      struct figures *figures);

static inline struct figures line_figures(const View *view, const struct line *line, uint32_t class)
{
	struct figures figures = { 0 };
	line_figures_set(view, line, class, &figures);
	return figures;
}
