#include "preemption.h"

#include "../scan.h"

#include <math.h>

// With one run a side nothing tells how much times vary. They are taken to vary like a count of
// samples that are so many nanoseconds apart: a second by 3%.
#define ONE_RUN_GRAIN 1e6

// The caller frees the list.
static double *preempted_costs(const struct runs *runs)
{
	const Scope *scope = runs->table->scope;
	g_autofree struct amount *sums = scope_new_amounts(scope);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		const struct context *context =
			profile_context(scope->profile, scan.record.head.context);
		if (scan.record.head.kind == RECORD_STACK &&
		    label_state(context->labels) == STATE_PREEMPTED)
			amount_add(&sums[scan.series], scan.record.amount);
	}
	return costs_of(runs, scope_amounts(scope, sums));
}

// How many threads there were at a time, by the runs that tell how long they took.
static double threads_at_a_time(const struct runs *runs)
{
	const Scope *scope = runs->table->scope;
	double most = 1;
	for (enum side side = 0; side < SIDES; side++) {
		struct spread elapsed = { 0 };
		for_each_in(const struct run, run, scope->profile->runs) {
			if (run->side == side && run->has_times)
				spread_add(&elapsed, (double)stretch_length(run->taken));
		}
		double time = side_weight(scope_side(scope, runs->class, side),
					  table_wholes(runs->table));
		most = elapsed.mean > 0 ? MAX(most, time / elapsed.mean) : most;
	}
	return most;
}

static struct difference less_by(const struct runs *runs, const double *costs,
				 const double *preempted, double times)
{
	g_autofree double *rest = g_memdup2(costs, runs->all * sizeof *rest);
	costs_add(runs, rest, preempted, -times);
	struct difference difference = difference_of(runs, rest, NULL);
	// A disk or a lock varies by a factor and not by an amount, so a side that waits far longer
	// also varies far more. On a logarithmic scale that does not hide the difference.
	for (unsigned run = 0; run < runs->all; run++)
		rest[run] = log(rest[run]);
	struct difference ratio = difference_of(runs, rest, NULL);
	double deviation = ratio.deviation * difference.size / ratio.size;
	if (isfinite(deviation) && deviation > 0)
		difference.deviation = deviation;
	return difference;
}

struct net_of_preemption net_of_preemption(const struct runs *runs, const double *costs)
{
	g_autofree double *preempted = preempted_costs(runs);
	double threads = threads_at_a_time(runs);
	// Chosen functions may hold none of the preempted time.
	bool is_chosen = runs->table->scope->selection->excluded;
	struct difference alone = less_by(runs, costs, preempted, !is_chosen);
	struct difference with_others = less_by(runs, costs, preempted, threads);
	// The one that varies less between runs is closer to what happened.
	struct difference best = with_others.deviation < alone.deviation ? with_others : alone;
	best.size = MIN(alone.size, with_others.size);
	if (!is_chosen)
		best.sampling[SIDE_MAIN] = best.sampling[SIDE_BASELINE] = 0; // it is all measured
	for (enum side side = 0; runs->all == SIDES && side < SIDES; side++) {
		// A delay repeats in all who wait. And where threads are preempted they are also
		// slow to get a CPU once they are woken, which passes for waiting.
		if (!is_chosen)
			best.sampling[side] = mean_cost(runs, costs, side) * threads *
					      ONE_RUN_GRAIN * runs->scales[side];
		best.sampling[side] += pow(threads * mean_cost(runs, preempted, side) / 4, 2);
	}
	return (struct net_of_preemption){ alone.size, with_others.size, best };
}
