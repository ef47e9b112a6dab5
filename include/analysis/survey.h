// Further cuts through the samples of a table, for a reader who can ask for more: the source lines
// of each function, the calls that each line makes, and tables of coarser rows.
#pragma once

#include "analysis/arcs.h"
#include "analysis/breakdown.h"
#include "analysis/excerpt.h"

struct grouping {
	Table *table; // by image, file, command or thread
	Excerpt *excerpt;
	Arcs *members; // from each of its rows to the rows whose own samples it holds
};

// What the input does not tell is NULL or left out, and so is a grouping with only one row.
typedef struct {
	Excerpt *excerpt; // of the surveyed table
	Breakdown *lines;
	Excerpt *line_excerpt;
	Arcs *calls;       // from each line to the functions that it calls, once in a sample
	GArray *groupings; // struct grouping
} Survey;

// A part that is past the limit on a table's size is left out, with a note.
Survey *survey_new(const Table *table, GPtrArray *notices);
void survey_free(Survey *survey);
