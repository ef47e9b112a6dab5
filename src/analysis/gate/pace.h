// What the functions say of a comparison. A busy machine slows all of a run's functions alike, so
// the cost of the typical function tells the run's pace. At equal pace, far smaller changes stand
// out than in the total.
#pragma once

#include "runs.h"

// A function of some size, or all the rest of the profile.
struct witness {
	row_id row; // NO_ID for the rest
	double *costs;
	double usual_cost;            // the mean of both sides
	double share;                 // of the totals of both sides, as a fraction
	struct difference difference; // at equal pace
	bool is_on_both_sides;
	bool moved; // it may have changed, and so does not tell the pace
};

typedef struct {
	const struct runs *runs;
	double *totals, *paces; // by run; `paces` is NULL if the functions do not tell them
	GArray *witnesses;
	unsigned steady_count; // of those
} Pace;

// Where noise is not known, a function has moved if it changed by more than `limit`.
Pace *pace_new(const struct runs *runs, double limit);
void pace_free(Pace *pace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pace, pace_free)
