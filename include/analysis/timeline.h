// The samples of the first class over time: how much each slice has, and in which functions.
#pragma once

#include "analysis/table.h"

struct timeline_slice {
	struct amount amount;
	symbol_id top; // the function with the most weight of its own; NO_ID if there is none
	double top_weight;
};

// One function's own samples in one slice.
struct timeline_cell {
	struct {
		uint32_t slice;
		symbol_id symbol;
	} key;
	struct amount amount;
};

typedef struct {
	const Scope *scope;
	struct stretch times; // that the slices cover; the first and last may reach past it
	uint64_t length;      // of a slice
	GArray *slices;       // in order of time, without gaps
	Catalog *cells;
	double heaviest; // the weight of that slice
} Timeline;

// In the scope's slices, which are the rows of --by=time.
Timeline *timeline_of_rows(const Scope *scope);
// Of the time spent running, in slices that are as short as its samples allow. NULL unless the
// profile is one run whose samples have times.
Timeline *timeline_of_activity(const Scope *scope);
void timeline_free(Timeline *timeline);

static inline struct stretch timeline_stretch(const Timeline *timeline, uint32_t index)
{
	return slice_at(timeline->times.start + index * timeline->length, timeline->length);
}

// Whether the samples of a context are part of a timeline, if they have times.
bool timeline_counts(const Scope *scope, context_id context, bool only_running);
// The symbol under which a stack's own samples are counted. It must have a frame.
symbol_id timeline_leaf(const Scope *scope, const struct record *stack);

// Ties go by name. The other may be NO_ID.
bool timeline_outweighs(const Timeline *timeline, symbol_id one, double weight, symbol_id other,
			double other_weight);

// NULL if the time is outside all slices.
struct timeline_slice *timeline_at(const Timeline *timeline, uint64_t time);

// A stretch that is unlike the rest, as functions run there that are much rarer elsewhere.
struct spike {
	struct stretch stretch;
	row_id row;       // the function that accounts for it, with its callees
	unsigned repeats; // how many lighter stretches are of the same kind
	bool is_at_end;   // it begins or ends the timeline
};

// Returns at most so many, the most telling first. If no stretch is usual, none is a spike. The
// table's rows are symbols, with their children.
GArray *find_spikes(const Timeline *timeline, const Table *table, unsigned most);
