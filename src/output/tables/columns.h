// The columns of text, Markdown and CSV. Each is one row of a table that gives its titles, when it
// is due, and the function that makes its cells.
#pragma once

#include "../common/numbers.h"
#include "analysis/sections.h"
#include "output/format.h"

// What is true of a report. A column is due if all of its conditions are.
enum condition {
	ALWAYS = 0,
	ACCUMULATED = 1 << 0,
	ABSOLUTE = 1 << 1,
	CHILDREN = 1 << 2,
	NO_COMPARISON = 1 << 3,
	COMPARISON = 1 << 4,
	BRACES = 1 << 5,
	BASELINE = 1 << 6,
	COSTS = 1 << 7,    // the change of cost is shown
	COMPUTED = 1 << 8, // a ratio, a weighted difference or cycles were asked for
	CYCLES = 1 << 9,
	SHARES = 1 << 10, // anything but cycles is compared
	ADDRESSES = 1 << 11,
	LINES = 1 << 12,
	CALLS = 1 << 13,
	CALL_SITES = 1 << 14,
	TOP_DOWN = 1 << 15,
	BRANCHES = 1 << 16,
	BASIC_BLOCKS = 1 << 17,
	// What rows have.
	APPLICATIONS = 1 << 18,
	IMAGES = 1 << 19,
	SYMBOLS = 1 << 20,
	FILES = 1 << 21,
	ROWS_OF_LINES = 1 << 22,
	ROWS_OF_FILES = 1 << 23,
	OWNERS = 1 << 24,
	// Which names a reader needs; CSV has them whether they are needed or not.
	IMAGE_COLUMN = 1 << 25,
	APP_COLUMN = 1 << 26,
};

// What a line's cells are made from.
struct source {
	const View *view;
	bool for_machines; // CSV: plain numbers, whole paths, and nothing for what is unknown
	bool wide_addresses;
	const struct line *line; // NULL for a branch
	// The row that the line names, then the one whose block it is in. For a branch, its two
	// ends.
	struct row_names names[2];
	const char *guides; // drawn before the name of a tree's node; may be NULL

	uint32_t class;
	struct figures figures;
	struct figure running; // the sum of the lines so far
	struct branch_figures branch;

	char number[NUMBER_SIZE];
	GString *text;
};

enum { OWN, BLOCK };

struct column {
	const char *title, *csv_title; // NULL where that form lacks the column
	unsigned width;                // in text
	unsigned conditions;
	// The result is valid until the next call. `which` picks among figures or names.
	struct span (*cell)(struct source *source, int which);
	int which;
};

// Each ends in a column without a `cell`. In text a line has its address, then the figures of each
// class, then the names.
extern const struct column address_columns[], figure_columns[], name_columns[];
extern const struct column branch_figure_columns[], branch_name_columns[];

// In text some titles depend on the event or on what is computed. The caller frees the result.
char *column_title(const struct column *column, const Scope *scope, uint32_t class,
		   bool for_machines);

// The cells that the columns of rows and of branches have in common.
struct span cell_of_count(struct source *source, int64_t count);
struct span cell_of_share(struct source *source, double share);
struct span cell_of_change(struct source *source, double change);
struct span cell_printf(struct source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
struct span owner_cell(struct source *source, int which);
struct span address_cell(struct source *source, int which);
struct span application_cell(struct source *source, int which);
struct span image_cell(struct source *source, int which);
struct span symbol_cell(struct source *source, int which);
struct span file_cell(struct source *source, int which);
struct span line_number_cell(struct source *source, int which);
struct span file_and_line_cell(struct source *source, int which);
