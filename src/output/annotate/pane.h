// The layout of both listings on a terminal: a function at a time, the hottest first, with lines
// that fit the width.
#pragma once

#include "sheet.h"

// The share from which code is worth a look.
#define WARM 0.005

struct pane_line {
	// The samples of the line's own code, and those together with what was inlined there. Both
	// are NO_ID if it has none.
	bucket_id self, total;
	uint64_t number; // or 0
	const char *text;
	bool is_hottest;    // of its function
	bucket_id blame;    // the samples that it answers for; only where `total` has any
	const char *target; // the symbol that an instruction names; may be NULL
};

typedef struct {
	struct listing_text *text;
	const struct sheet *sheet;
	GPtrArray *labels;        // by row; NULL unless names are short
	uint32_t classes;         // how many fit
	int count_width;          // 0 if there is no room for counts
	int number_width;         // 0 if lines have no numbers
	bool has_totals;          // a second column
	unsigned functions;       // how many it has shown
	bool left_out;            // some lines are below the threshold
	bool left_out_bare_lines; // of a library, whose text is not known
	row_id row;               // the function that is being shown
	size_t marked;            // where in the text the last mark is
} Pane;

// The rows that a terminal gets, hottest first. The caller frees them.
GArray *pane_rows(const struct sheet *sheet);

// Writes the titles. `highest_number` is 0 if lines have none. `has_inlined` says whether the
// totals of any line differ from its own samples.
Pane pane_begin(struct listing_text *text, const struct sheet *sheet, uint64_t highest_number,
		bool has_inlined);
// Writes the last lines, and frees what the pane holds.
void pane_end(Pane *pane);

// `remark` follows the function's figures, and may be NULL.
void pane_put_function(Pane *pane, row_id row, const char *remark);
// A faint line in the place of the code, such as a file's path.
void pane_put_note(Pane *pane, const char *note);
// Writes an array of struct pane_line without their common indentation, and folds cold stretches.
void pane_put_lines(Pane *pane, const GArray *lines);

// The columns that the text of a line has.
long pane_room(const Pane *pane);
