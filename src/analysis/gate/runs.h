// The runs of one class of a comparison. A list of costs has a number for each run, the new ones
// first, in percent of the baseline's mean total.
#pragma once

#include "analysis/noise.h"
#include "analysis/table.h"

struct runs {
	const Table *table;
	uint32_t class;
	unsigned counts[SIDES], all;
	double scales[SIDES];  // turn a weight into a cost
	double samples[SIDES]; // the cost of one sample; 0 if the numbers do not count samples
};

struct runs runs_of(const Table *table, uint32_t class);

static inline enum side side_of_run(const struct runs *runs, unsigned run)
{
	return run < runs->counts[SIDE_MAIN] ? SIDE_MAIN : SIDE_BASELINE;
}

// Whether counts of samples or repeated runs tell anything of the noise.
static inline bool knows_noise(const struct runs *runs)
{
	return runs->samples[SIDE_MAIN] > 0 || runs->all > SIDES;
}

// Whether costs are threads' times, as with --wall. A machine's pace does not stretch those alike.
static inline bool compares_times(const struct runs *runs)
{
	const Scope *scope = runs->table->scope;
	return scope->by_cost && scope_side(scope, runs->class, SIDE_MAIN)->event.grain > 0;
}

// The caller frees the list.
double *costs_of(const struct runs *runs, struct amounts amounts);
void costs_add(const struct runs *runs, double *sums, const double *costs, double times);
double mean_cost(const struct runs *runs, const double *costs, enum side side);
// The least, but for runs that are so far below the mean that they must have ended early.
double fastest_cost(const struct runs *runs, const double *costs, enum side side);

// New less old. With `paces`, each run's cost is first divided by its pace, and then multiplied by
// the baseline's mean pace.
struct difference difference_of(const struct runs *runs, const double *costs, const double *paces);
