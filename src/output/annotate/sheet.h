// The layout that both listings share: comments, cells, and lines behind a gutter.
#pragma once

#include "analysis/buckets.h"
#include "output/annotate.h"

struct sheet {
	const Table *table;
	const struct annotation_style *style;
	Buckets *buckets;
};

struct sheet_line {
	bucket_id bucket; // NO_ID for a blank gutter
	const char *text;
	const char *remark; // follows the text, and keeps the line from being folded; may be NULL
};

// The comment with the command line, the processor and the classes.
void put_command_block(Writer *out, const struct sheet *sheet, bool of_assembly);

// A count and a percentage for each class, and for its children. Returns the width.
size_t put_cells(Writer *out, const Table *table, struct samples samples);
// " /* NAME total: CELLS */"
void put_row_total(Writer *out, const Table *table, row_id row);

bool is_sampled(const struct sheet *sheet, bucket_id bucket);
void put_sheet_line(Writer *out, const struct sheet *sheet, struct sheet_line line);
// Prints an array of struct sheet_line, which a terminal gets with its cold stretches folded.
void put_sheet_lines(Writer *out, const struct sheet *sheet, const GArray *lines);
