// What the HTML page shows beside a table: the source lines of each function, the stacks with their
// times, and tables of coarser rows.
#pragma once

#include "analysis/page_stacks.h"

struct grouping {
	Table *table; // by image, file, command, thread, state or a named label
	ExportedRows *exported;
	Arcs *members;             // from each of its rows to the rows whose own samples it holds
	const char *label;         // the name of that label, or NULL
	struct label_scope *scope; // of the table, if it has a label
};

// How the page gets the figures of --my-code.
enum my_code_way {
	MY_CODE_UNKNOWN,   // the input does not tell whose code is
	MY_CODE_GIVEN,     // they are the only ones
	MY_CODE_BY_PLACES, // it leaves out frames, which will do if the user's have nothing inlined
	MY_CODE_BY_VIEW,   // it holds a second view
	MY_CODE_TOO_LARGE, // for that
};

// What the input does not tell is NULL or left out, and so is a grouping with only one row.
typedef struct {
	ExportedRows *exported; // of the main table
	PageLines *lines;
	PagePlaces *places;
	PageStacks *stacks;
	GArray *groupings; // struct grouping
	// Whether the stacks add up to all figures, so that the page can show a part of them. Arcs
	// and pasted sums are no stacks, and a change needs a test of noise.
	bool adds_up;
	// If they do, and all have times: the slices that the page tells apart. Else zeros.
	uint64_t slice;
	struct stretch times; // from the start of the first to the end of the last
	enum my_code_way my_code;
	uint8_t *whose; // with MY_CODE_BY_PLACES: enum whose, by location
} PageData;

// A part that is past the limit on a table's size is left out, with a note.
PageData *page_data_new(const Table *table, GPtrArray *notices);
void page_data_free(PageData *data);
