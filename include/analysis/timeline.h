// The samples of the first class over time: how much each slice has, and in which functions.
#pragma once

#include "analysis/scope.h"

struct timeline_slice {
	double weight;
	symbol_id top; // the function with the most weight of its own; NO_ID if there is none
	double top_weight;
};

// One function's samples in one slice.
struct timeline_cell {
	struct {
		uint32_t slice;
		symbol_id symbol;
	} key;
	struct amount amount;
	uint32_t distance; // the fewest frames between it and a leaf
	uint32_t stamp;
};

typedef struct {
	const Scope *scope;
	struct stretch times; // that the slices cover; the first and last may reach past it
	uint64_t length;      // of a slice
	GArray *slices;       // in order of time, without gaps
	Catalog *cells;
	double heaviest; // the weight of that slice
	int64_t samples; // in all
} Timeline;

// In the scope's slices, which are the rows of --by=time. Its cells have functions' own samples.
Timeline *timeline_of_rows(const Scope *scope);
// Of the time spent running, in slices that are as short as its samples allow. Its cells include
// callees, and its slices have no `top`. NULL unless the profile is one run with times.
Timeline *timeline_of_activity(const Scope *scope);
void timeline_free(Timeline *timeline);

// The time of the slices from `first` up to `end`.
static inline struct stretch timeline_stretch(const Timeline *timeline, uint32_t first,
					      uint32_t end)
{
	uint64_t start = slice_at(timeline->times.start, timeline->length).start;
	return (struct stretch){ start + first * timeline->length, start + end * timeline->length };
}

// NULL if the time is outside all slices.
struct timeline_slice *timeline_at(const Timeline *timeline, uint64_t time);

// A stretch that is unlike the rest. A function runs there that is much rarer elsewhere, or else it
// is a lull, in which the program ran much less.
struct spike {
	struct stretch stretch;
	symbol_id symbol; // NO_ID for a lull
	double share;     // that the function has of the stretch, with its callees
	unsigned repeats; // how many lighter stretches have that function too
	bool is_minor;    // it may be the program's start-up or its end, or the kernel's own work
};

// The most telling comes first.
GArray *find_spikes(const Timeline *timeline);
