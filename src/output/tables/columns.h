// The columns of text, Markdown, CSV and the screen. Each is one row of a table that gives its
// titles, when it is due, and the function that makes its cells.
#pragma once

#include "../common/numbers.h"
#include "analysis/sections.h"
#include "output/format.h"

// A column is due if the report has all of its features. These follow from the view.
#define ALWAYS 0
#define NO_COMPARISON FEATURE(FEATURE_COUNT)
#define COMPARISON FEATURE(FEATURE_COUNT + 1)
#define COSTS FEATURE(FEATURE_COUNT + 2) // the change of cost is shown
#define CYCLES FEATURE(FEATURE_COUNT + 3)
#define SHARES FEATURE(FEATURE_COUNT + 4) // anything but cycles is compared
// What rows have.
#define APPLICATIONS FEATURE(FEATURE_COUNT + 5)
#define IMAGES FEATURE(FEATURE_COUNT + 6)
#define SYMBOLS FEATURE(FEATURE_COUNT + 7)
#define FILES FEATURE(FEATURE_COUNT + 8)
#define ROWS_OF_LINES FEATURE(FEATURE_COUNT + 9)
#define ROWS_OF_FILES FEATURE(FEATURE_COUNT + 10)
#define OWNERS FEATURE(FEATURE_COUNT + 11)
// Which names a reader needs; CSV has them whether they are needed or not.
#define IMAGE_COLUMN FEATURE(FEATURE_COUNT + 12)
#define APP_COLUMN FEATURE(FEATURE_COUNT + 13)
#define SLICES FEATURE(FEATURE_COUNT + 16)
#define SLICES_ALONE FEATURE(FEATURE_COUNT + 17)
// Only on the screen.
#define WEIGHTS FEATURE(FEATURE_COUNT + 14) // they say more than the counts, or were asked for
#define TERSE FEATURE(FEATURE_COUNT + 15)   // there are so many figures that weights replace counts

// What a line's cells are made from.
struct source {
	const View *view;
	bool for_machines; // CSV: plain numbers, whole paths, and nothing for what is unknown
	bool on_screen;    // fewer digits
	bool wide_addresses;
	bool shortens;           // the names of functions that are no rows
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

// What a column is to the reader, which decides how it gives way on a narrow screen.
enum column_role {
	AS_FIGURE, // always stays
	AS_COUNT,
	AS_EXTRA, // a figure that a row can do without
	AS_WEIGHT,
	AS_BAR, // From here on they are set left.
	// Those from here on are texts, which may be cut.
	AS_FUNCTION,
	AS_KEY, // it tells rows apart, or was asked for
	AS_IMAGE,
	AS_SPARE, // it says the same on every line
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the tables read best in this order.
struct column {
	const char *title, *csv_title; // NULL where that form lacks the column
	unsigned width;                // in text
	features conditions;
	// The result is valid until the next call. `which` picks among figures or names.
	struct span (*cell)(struct source *source, int which);
	int which;
	struct {
		const char *title;
		enum column_role role;
		features unless; // it is not due if the report has any of these
	} screen;
};

#define ON_SCREEN(title, role, unless) .screen = { title, role, unless }
#define OFF_SCREEN ON_SCREEN(NULL, 0, 0)

// Each ends in a column without a `cell`. In text a line has its address, then the figures of each
// class, then the names.
extern const struct column address_columns[], figure_columns[], name_columns[];
extern const struct column branch_figure_columns[], branch_name_columns[];

// In text some titles depend on the event or on what is computed. The caller frees the result.
char *column_title(const struct column *column, const Scope *scope, uint32_t class,
		   bool for_machines);
char *column_screen_title(const struct column *column, const Scope *scope, uint32_t class);

// The cells that the columns of rows and of branches have in common.
struct span cell_of_count(struct source *source, int64_t count);
struct span cell_of_share(struct source *source, double share);
struct span cell_of_change(struct source *source, double change);
struct span cell_printf(struct source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
struct span owner_cell(struct source *source, int which);
struct span top_function_cell(struct source *source, int which);
struct span address_cell(struct source *source, int which);
struct span application_cell(struct source *source, int which);
struct span image_cell(struct source *source, int which);
struct span symbol_cell(struct source *source, int which);
struct span file_cell(struct source *source, int which);
struct span line_number_cell(struct source *source, int which);
struct span file_and_line_cell(struct source *source, int which);
