#include "runs.h"

#include <math.h>

struct runs runs_of(const Table *table, uint32_t class)
{
	const Scope *scope = table->scope;
	struct runs runs = { .table = table, .class = class };
	struct amounts wholes = table_wholes(table);
	double unit = side_weight(scope_side(scope, class, SIDE_BASELINE), wholes) *
		      factor_of(scope, SIDE_BASELINE) / 100;
	bool counts_samples = true;
	for (enum side side = 0; side < SIDES; side++) {
		const struct class_side *own = scope_side(scope, class, side);
		struct amount total = side_amount(own, wholes);
		double count = sample_count(own, total);
		runs.all += runs.counts[side] = own->runs;
		runs.scales[side] = unit != 0 ? factor_of(scope, side) / unit : 0;
		runs.samples[side] = count > 0 ? fabs(total.weight * runs.scales[side]) / count : 0;
		counts_samples &= count > 0 && !own->event.resolution_guessed;
	}
	if (!counts_samples)
		runs.samples[SIDE_MAIN] = runs.samples[SIDE_BASELINE] = 0;
	return runs;
}

double *costs_of(const struct runs *runs, struct amounts amounts)
{
	double *costs = g_new(double, runs->all), *next = costs;
	for (enum side side = 0; side < SIDES; side++) {
		uint32_t first = scope_side(runs->table->scope, runs->class, side)->first_series;
		for (unsigned run = 0; run < runs->counts[side]; run++)
			*next++ = amounts_at(amounts, first + run).weight * runs->scales[side];
	}
	return costs;
}

void costs_add(const struct runs *runs, double *sums, const double *costs, double times)
{
	for (unsigned run = 0; run < runs->all; run++)
		sums[run] += costs[run] * times;
}

double mean_cost(const struct runs *runs, const double *costs, enum side side)
{
	double sum = 0;
	for (unsigned run = 0; run < runs->all; run++)
		sum += side_of_run(runs, run) == side ? costs[run] : 0;
	return sum / runs->counts[side];
}

double fastest_cost(const struct runs *runs, const double *costs, enum side side)
{
	enum { TIMES_SHORTER = 3 };
	double mean = mean_cost(runs, costs, side), least = INFINITY;
	for (unsigned run = 0; run < runs->all; run++) {
		if (side_of_run(runs, run) == side && costs[run] >= MIN(mean / TIMES_SHORTER, mean))
			least = MIN(least, costs[run]);
	}
	return least;
}

struct difference difference_of(const struct runs *runs, const double *costs, const double *paces)
{
	double usual = paces ? mean_cost(runs, paces, SIDE_BASELINE) : 1;
	struct spread spreads[SIDES] = { 0 }, stretches[SIDES] = { 0 };
	for (unsigned run = 0; run < runs->all; run++) {
		double stretch = !paces ? 1 : paces[run] != 0 ? usual / paces[run] : 0;
		spread_add(&spreads[side_of_run(runs, run)], costs[run] * stretch);
		spread_add(&stretches[side_of_run(runs, run)], stretch);
	}
	struct spread now = spreads[SIDE_MAIN], base = spreads[SIDE_BASELINE];
	struct difference difference = { now.mean - base.mean,
					 { now.count, base.count },
					 .deviation = pooled_deviation(now, base) };
	// A count of N samples varies by the root of N.
	for (enum side side = 0; side < SIDES; side++)
		difference.sampling[side] =
			fabs(now.mean + base.mean) / 2 * runs->samples[side] * stretches[side].mean;
	return difference;
}
