// Further cuts through the samples of a table, for a reader who can ask for more: the source lines
// of each function, the calls that each line makes, and tables of coarser rows.
#pragma once

#include "analysis/breakdown.h"
#include "analysis/excerpt.h"

// A row of one table, and a row of the surveyed table that shares samples with it.
struct link {
	row_id from, to;
	uint32_t last_record; // that was counted for it
};

typedef struct {
	GArray *each;    // struct link, by id
	Sums *sums;      // by id
	Groups *by_from; // the ids of each row's links
	struct yardstick yardstick;
} Links;

static inline const struct link *link_at(const Links *links, uint32_t id)
{
	return &g_array_index(links->each, struct link, id);
}

// A link as a share of all samples, and its change.
static inline struct measure link_measure(const Links *links, uint32_t id, uint32_t class)
{
	return measure_of(&links->yardstick, sums_of(links->sums, id), links->yardstick.totals,
			  class);
}

struct grouping {
	Table *table; // by image, file, command or thread
	Excerpt *excerpt;
	Links *members; // from each of its rows to the rows whose own samples it holds
};

// What the input does not tell is NULL or left out, and so is a grouping with only one row.
typedef struct {
	Excerpt *excerpt; // of the surveyed table
	Breakdown *lines;
	Excerpt *line_excerpt;
	Links *calls;      // from each line to the functions that it calls, once in a sample
	GArray *groupings; // struct grouping
} Survey;

// A part that is past the limit on a table's size is left out, with a note.
Survey *survey_new(const Table *table, GPtrArray *notices);
void survey_free(Survey *survey);
