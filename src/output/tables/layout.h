// The columns that one report has, and the state from which their cells are made line by line.
#pragma once

#include "columns.h"

#define SELF_MARK " [self]"

// The lines above and below a row stand this much further right.
enum { LIST_INDENT = 2 };

static inline bool is_own_line(const struct line *line)
{
	return line->kind == LINE_ROW || line->kind == LINE_NODE;
}

typedef struct {
	const View *view;
	bool for_machines, on_screen, wide_addresses, accumulates, shortens;
	GArray *front, *figures, *names; // struct column
} Layout;

Layout *layout_new(const View *view, const struct style *style, bool for_machines);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

// Each thread that prints has one.
typedef struct {
	const Layout *layout;
	struct source source;
	// Running sums by class: of the rows, and of the list under or above the current row.
	struct figure *of_rows, *of_list;
	enum line_kind last_kind;
	uint32_t branch;
	GString *guides;
	GArray *indents; // by depth in a tree: how much of `guides` a child's line starts with
} Filler;

Filler *filler_new(const Layout *layout);
void filler_free(Filler *filler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filler, filler_free)

// Go to a line, then to its names or to each of its classes in turn, and ask for cells.
void fill_line(Filler *filler, const struct line *line);
void fill_names(Filler *filler, row_id block);
void fill_class(Filler *filler, uint32_t class);
// Goes to one of the branches that are shown, and to its names.
void fill_branch(Filler *filler, uint32_t index);

// Goes to each line and its names, or to each branch, and calls `put`. Each section starts with its
// own row, as in a table without rules between them. `section` is NULL for a branch.
typedef void line_printer(Writer *out, Filler *filler, const Section *section, void *data);
void put_each_line(Writer *out, const Layout *layout, line_printer *put, void *data);

static inline struct span filled_cell(Filler *filler, const struct column *column)
{
	return column->cell(&filler->source, column->which);
}
