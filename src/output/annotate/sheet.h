// The layout that both listings share: comments, cells, and lines behind a gutter.
#pragma once

#include "output/annotate.h"
#include "places.h"

struct sheet {
	const Table *table;
	const struct annotation_style *style;
	Places *places;
};

struct sheet_line {
	place_id place; // NO_ID for a blank gutter
	const char *text;
	const char *remark; // follows the text, and keeps the line from being folded; may be NULL
};

// The comment with the command line, the processor and the classes.
void put_command_block(Writer *out, const struct sheet *sheet, bool of_assembly);

// A count and a percentage for each class, and for its children. Returns the width.
size_t put_cells(Writer *out, const Table *table, struct cells cells);
// " /* NAME total: CELLS */"
void put_row_total(Writer *out, const Table *table, row_id row);

bool is_sampled(const struct sheet *sheet, place_id place);
void put_sheet_line(Writer *out, const struct sheet *sheet, struct sheet_line line);
// Prints an array of struct sheet_line, which a terminal gets with its cold stretches folded.
void put_sheet_lines(Writer *out, const struct sheet *sheet, const GArray *lines);
