// The source lines of each function, as `annotate --children` counts them: a sample is the own one
// of the line that it fell on, and is in the total of each line that inlined or called that code.
#pragma once

#include "analysis/arcs.h"
#include "analysis/table.h"

typedef uint32_t line_id, nest_id;

struct page_line {
	struct {
		uint64_t file; // a string of the profile, or 0 for the code that has no line
		uint32_t number;
		row_id row;
	} key;
	bool is_library; // it was inlined from a file that is neither the user's nor the function's
	bool is_mine;    // its file is the user's
	bool is_exported; // see exported_rows.h
	// An arc counts a sample again at each level of a recursion.
	bool has_arcs, recurs;
	uint32_t stamp;
};

// The line of some code, then the one at which that was inlined, and so on outwards.
struct nest {
	const line_id *lines;
	uint32_t count;
	line_id site; // the one of them to which a call is credited, or NO_ID
};

// Filled first, then finished, then read.
typedef struct {
	const Table *table; // of functions
	Catalog *all;       // struct page_line
	Interner *nests;
	Sums *self, *children;
	Arcs *calls;      // from lines to rows; each counts once in a sample
	bool has_inlined; // whether any nest has several lines
	GArray *in_order; // once finished: the exported lines by row, file and number
	struct yardstick of_self, of_children;
	struct lines_work *work;
} PageLines;

PageLines *page_lines_new(const Table *table);
void page_lines_free(PageLines *lines);

// The nest of a location in that row. It is NO_ID in a function that has no lines at all.
nest_id page_lines_nest(PageLines *lines, row_id row, location_id location);
struct nest nest_at(const PageLines *lines, nest_id id);

// A frame of a record that has a nest.
struct nested_frame {
	nest_id nest;
	row_id callee; // NO_ID in the innermost frame
};

// What the lines need to know of a stack or an arc.
struct nested_record {
	const struct record *record;
	const struct nested_frame *frames;
	uint32_t count;
	uint32_t serial; // differs from one record to the next, and is never 0
	bool is_exported;
	bool recurs; // It is an arc within a recursion.
};

// Counts a stack or an arc, once all nests are known.
void page_lines_count(PageLines *lines, const struct nested_record *nested);
// Fails if they are past the limit on the size of a table.
bool page_lines_finish(PageLines *lines, GError **error);

static inline struct page_line *page_line_at(const PageLines *lines, line_id id)
{
	return catalog_at(lines->all, id);
}

static inline struct source_line page_line_source(const struct page_line *line)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer before.
	return (struct source_line){ (const char *)(uintptr_t)line->key.file, line->key.number };
}

struct figures page_line_figures(const PageLines *lines, line_id id, uint32_t class);
// Whether the totals of lines are known, and may say more than their own samples.
bool page_lines_have_totals(const PageLines *lines);
