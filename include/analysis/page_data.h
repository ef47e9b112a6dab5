// What the HTML page shows beside a table: the source lines of each function, the calls that each
// line makes, and tables of coarser rows.
#pragma once

#include "analysis/arcs.h"
#include "analysis/breakdown.h"
#include "analysis/exported_rows.h"

struct grouping {
	Table *table; // by image, file, command or thread
	ExportedRows *exported;
	Arcs *members; // from each of its rows to the rows whose own samples it holds
};

// What the input does not tell is NULL or left out, and so is a grouping with only one row.
typedef struct {
	ExportedRows *exported; // of the main table
	Breakdown *lines;
	ExportedRows *exported_lines;
	Arcs *calls;       // from each line to the functions that it calls, once in a sample
	GArray *groupings; // struct grouping
} PageData;

// A part that is past the limit on a table's size is left out, with a note.
PageData *page_data_new(const Table *table, GPtrArray *notices);
void page_data_free(PageData *data);
