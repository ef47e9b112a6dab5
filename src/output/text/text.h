// opreport's text: what its views share.
#pragma once

#include "../labels.h"
#include "analysis/compare.h"

enum {
	WIDTH_VMA = 9,
	WIDTH_SAMPLES = 9,
	WIDTH_CUM_SAMPLES = 14,
	WIDTH_PERCENT = 9,
	WIDTH_CUM_PERCENT = 11,
	WIDTH_CHILDREN = 10,
	WIDTH_CHILDREN_PERCENT = 12,
	WIDTH_CHANGE = 10,
	WIDTH_BASE = 15,
	WIDTH_MARK = 2,
	WIDTH_LINE = 28,
	WIDTH_NAME = 25,
};

// A line of left-aligned cells. A cell's padding is written only when another cell follows.
struct cells {
	Writer *out;
	size_t padding;
};

void cell_text(struct cells *cells, const char *text, size_t width);
void cell_number(struct cells *cells, int64_t number, size_t width);
void cell_percent(struct cells *cells, double share, size_t width);
void cell_address(struct cells *cells, uint64_t address, bool wide);
void cell_line(struct cells *cells, struct source_line line, bool long_filenames);
void cell_format(struct cells *cells, size_t width, const char *format, ...) G_GNUC_PRINTF(3, 4);
// The query's delta, ratio or weighted difference, with its mark. Its title comes before it.
void cell_change(struct cells *cells, const Table *table, struct amount after, struct amount before,
		 struct change change);
const char *change_title(const struct query *query);
void cells_end(struct cells *cells);

// opreport's seven characters for a percentage. Returns their number, which may be more.
size_t format_percent(char text[32], double percent, bool signed_);
const char *shown_path(const Table *table, const char *path);

// The lines that name the processor and the classes.
void put_preamble(Writer *out, const Table *table);
void put_summary(Writer *out, View *view, const struct style *style);
void put_branches(Writer *out, View *view, const struct style *style);
void put_tree(Writer *out, View *view, row_id row);
