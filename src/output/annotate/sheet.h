// What all listings share, and opannotate's layout: comments, cells, and lines behind a gutter.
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
	const char *remark; // follows the text; may be NULL
};

#define NO_SOURCE_LINES                                                                            \
	"no debug information gives source lines for these samples; %s, or use --assembly"

bool has_samples(struct samples samples);
bool is_sampled(const struct sheet *sheet, bucket_id bucket);
// The leading share in the class where it is largest.
double largest_share(const struct sheet *sheet, struct samples samples);
// By --include-file and --exclude-file.
bool takes_file(const struct annotation_style *style, const char *path);

// The comment with the command line, the processor and the classes.
void put_command_block(Writer *out, const struct sheet *sheet, bool of_assembly);

// A count and a percentage for each class, and for its children. Returns the width.
size_t put_cells(Writer *out, const Table *table, struct samples samples);
// " /* NAME total: CELLS */"
void put_row_total(Writer *out, const Table *table, row_id row);

void put_sheet_line(Writer *out, const struct sheet *sheet, struct sheet_line line);
