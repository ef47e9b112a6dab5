#include "net_growth.h"

#include <math.h>

// A test's level is a part of this, as large as the share of the function that it is about. So
// a thousand small functions do not make it harder to see a large one.
#define SHARED_CHANCE 0.05
// Below this chance, the sides' paces differ.
#define PACE_CHANCE 0.02
// Below this chance, a gain is still there after another function was added to it.
#define REMAINING_CHANCE 0.2

enum { FEW_FUNCTIONS = 6 };

static double level_for(const Pace *pace, double share)
{
	return MIN(SHARED_CHANCE * share, FALSE_MARK_CHANCE) /
	       pace->runs->table->scope->classes->count;
}

bool surely_moved(const Pace *pace, const struct witness *witness)
{
	return witness->moved &&
	       chance_of_difference(witness->difference) < level_for(pace, witness->share);
}

static struct difference growth_of(const Pace *pace, const double *costs)
{
	bool by_cost = pace->runs->table->scope->by_cost;
	return difference_of(pace->runs, costs, by_cost ? pace->paces : pace->totals);
}

static bool is_above(struct difference growth, double limit, double level)
{
	return growth.size > limit && chance_of_difference(growth) < level;
}

// Runs that were made in turns met the same load, so their pairs may tell more than their means.
static double chance_of_paces(const Pace *pace)
{
	const struct runs *runs = pace->runs;
	struct difference unpaired = difference_of(runs, pace->paces, NULL);
	unpaired.sampling[SIDE_MAIN] = unpaired.sampling[SIDE_BASELINE] = 0;
	unsigned pairs = runs->counts[SIDE_MAIN];
	struct spread gaps = { 0 };
	for (unsigned run = 0; runs->all == SIDES * pairs && run < pairs; run++)
		spread_add(&gaps, log(pace->paces[run] / pace->paces[pairs + run]));
	return MIN(chance_of_difference(unpaired), chance_of_mean(gaps));
}

// Shares look the same if some functions got slower by the factor `rise`, and if all others got
// faster by it. The runs must speak for the first: the steady functions did not get faster beyond
// noise, nor by half as much. For the second, their fastest runs will do if they are `many`.
static bool others_kept_pace(const Pace *pace, double rise, bool many)
{
	const struct runs *runs = pace->runs;
	if (!runs->table->scope->by_cost)
		return true;
	double mean = mean_cost(runs, pace->paces, SIDE_MAIN) /
		      mean_cost(runs, pace->paces, SIDE_BASELINE);
	double least = fastest_cost(runs, pace->paces, SIDE_MAIN) /
		       fastest_cost(runs, pace->paces, SIDE_BASELINE);
	return (mean >= 1 || chance_of_paces(pace) >= PACE_CHANCE) &&
	       (many ? MAX(mean, least) : mean) > 1 / sqrt(rise);
}

// A gain may have been moved out of one of the steady functions, whose noise hides the loss.
static bool one_may_have_lost(const Pace *pace, const double *moved, double limit)
{
	const struct runs *runs = pace->runs;
	for_each_in(const struct witness, witness, pace->witnesses) {
		if (witness->moved)
			continue;
		g_autofree double *both = g_memdup2(moved, runs->all * sizeof *moved);
		costs_add(runs, both, witness->costs, 1);
		if (!is_above(growth_of(pace, both), limit, REMAINING_CHANCE))
			return true;
	}
	return false;
}

struct finding net_growth(const Pace *pace, double limit)
{
	const struct runs *runs = pace->runs;
	g_autofree double *moved = g_new0(double, runs->all);
	double gain = 0, gain_of_new = 0, before_gain = 0, largest_share = 0, small_losses = 0;
	for_each_in(const struct witness, witness, pace->witnesses) {
		double size = witness->difference.size;
		if (!witness->moved) {
			small_losses += MAX(-size, 0);
			continue;
		}
		costs_add(runs, moved, witness->costs, 1);
		if (size <= 0)
			continue;
		gain += size;
		gain_of_new += witness->is_on_both_sides ? 0 : size;
		before_gain += mean_cost(runs, witness->costs, SIDE_BASELINE);
		largest_share = MAX(largest_share, witness->share);
	}
	struct difference growth = growth_of(pace, moved);
	// A new function may have been cut out of many others, each of which lost too little to
	// show.
	bool is_large = growth.size - MIN(gain_of_new, small_losses) > limit;
	// A few functions may well have handed over the same part of their work. Then only the
	// totals can tell a gain from a move.
	bool are_many = pace->steady_count > FEW_FUNCTIONS;
	double rise = 1 + (are_many ? gain / before_gain : growth.size / 100);
	bool is_proven = is_large && is_above(growth, limit, level_for(pace, largest_share)) &&
			 others_kept_pace(pace, rise, are_many) &&
			 (pace->steady_count == 1 || !one_may_have_lost(pace, moved, limit));
	return (struct finding){ growth, is_proven };
}

struct finding chosen_growth(const Pace *pace, const double *costs, double limit)
{
	struct difference growth = growth_of(pace, costs);
	double rise = 1 + growth.size / mean_cost(pace->runs, costs, SIDE_BASELINE);
	return (struct finding){ growth, is_above(growth, limit, level_for(pace, 1)) &&
						 others_kept_pace(pace, rise, true) };
}
