#include "pace.h"

#include <math.h>

// These are shares of the total. Smaller functions have too few samples to be heard one by one.
#define LEAST_SHARE 0.002
// No function has more say than one of this size, since the largest may be the one that changed.
#define MOST_SAY 0.1

// Below this chance, a function may have moved.
#define SUSPECT_CHANCE 0.03

static void add_witness(Pace *pace, row_id row, double *costs)
{
	const struct runs *runs = pace->runs;
	struct witness witness = { .row = row, .costs = costs, .is_on_both_sides = true };
	for (enum side side = 0; side < SIDES; side++) {
		double cost = mean_cost(runs, costs, side);
		witness.usual_cost += cost / SIDES;
		witness.share += cost / mean_cost(runs, pace->totals, side) / SIDES;
		witness.is_on_both_sides &= cost > 0;
	}
	witness.moved = !witness.is_on_both_sides;
	if (row != NO_ID || witness.share >= LEAST_SHARE)
		g_array_append_val(pace->witnesses, witness);
	else
		g_free(costs);
}

static void find_witnesses(Pace *pace)
{
	const struct runs *runs = pace->runs;
	const Table *table = runs->table;
	double *rest = g_memdup2(pace->totals, runs->all * sizeof *rest);
	for_each_in(const row_id, row, table->ordering->all) {
		struct amounts own = sums_of(table->totals->self, *row);
		if (!reaches(table->scope, own, table_wholes(table), runs->class,
			     100 * LEAST_SHARE))
			continue;
		double *costs = costs_of(runs, own);
		costs_add(runs, rest, costs, -1);
		add_witness(pace, *row, costs);
	}
	add_witness(pace, NO_ID, rest);
}

// What a steady witness says of a pace.
struct vote {
	struct witness *witness;
	double say; // as a part of all
	double pace;
};

static GArray *votes_of(const Pace *pace)
{
	GArray *votes = array_of(struct vote);
	double all = 0;
	for_each_in(struct witness, witness, pace->witnesses) {
		struct vote vote = { witness, MIN(witness->share, MOST_SAY), 0 };
		if (witness->moved)
			continue;
		g_array_append_val(votes, vote);
		all += vote.say;
	}
	for_each_in(struct vote, vote, votes)
		vote->say /= all;
	return votes;
}

static int compare_votes(const void *left, const void *right)
{
	return COMPARE(((const struct vote *)left)->pace, ((const struct vote *)right)->pace);
}

// The mean of the middle half of the votes, by their say.
static double middle_of(GArray *votes)
{
	g_array_sort(votes, compare_votes);
	double before = 0, sum = 0;
	for_each_in(const struct vote, vote, votes) {
		double after = before + vote->say;
		sum += vote->pace * MAX(MIN(after, 0.75) - MAX(before, 0.25), 0);
		before = after;
	}
	return 2 * sum;
}

// A witness votes with its cost in a run, by its usual cost. False if that leaves a run no pace.
static bool set_paces(Pace *pace)
{
	g_autoptr(GArray) votes = votes_of(pace);
	for (unsigned run = 0; run < pace->runs->all; run++) {
		for_each_in(struct vote, vote, votes)
			vote->pace = vote->witness->costs[run] / vote->witness->usual_cost;
		if (!((pace->paces[run] = middle_of(votes)) > 0))
			return false;
	}
	return true;
}

static void find_moved(Pace *pace, double limit)
{
	pace->steady_count = 0;
	for_each_in(struct witness, witness, pace->witnesses) {
		witness->difference = difference_of(pace->runs, witness->costs, pace->paces);
		bool differs = knows_noise(pace->runs)
				       ? chance_of_difference(witness->difference) < SUSPECT_CHANCE
				       : fabs(witness->difference.size) > limit;
		witness->moved = differs || !witness->is_on_both_sides;
		pace->steady_count += !witness->moved;
	}
}

// Leaves steady the half of the witnesses, by their say, whose costs changed most alike. Of equally
// good halves it takes the one that grew least, so that the others get a closer look.
static void keep_closest_half(Pace *pace)
{
	g_autoptr(GArray) votes = votes_of(pace);
	for_each_in(struct vote, vote, votes) {
		vote->pace = log(mean_cost(pace->runs, vote->witness->costs, SIDE_MAIN) /
				 mean_cost(pace->runs, vote->witness->costs, SIDE_BASELINE));
	}
	g_array_sort(votes, compare_votes);
	const struct vote *each = (const struct vote *)votes->data;
	double low = -INFINITY, high = INFINITY, say = 0;
	for (unsigned first = 0, last = 0; last < votes->len; last++) {
		say += each[last].say;
		while (say - each[first].say >= 0.5)
			say -= each[first++].say;
		if (say >= 0.5 && each[last].pace - each[first].pace < high - low) {
			low = each[first].pace;
			high = each[last].pace;
		}
	}
	for_each_in(const struct vote, vote, votes)
		vote->witness->moved = vote->pace < low || vote->pace > high;
}

Pace *pace_new(const struct runs *runs, double limit)
{
	Pace *pace = g_new(Pace, 1);
	*pace = (Pace){ runs, costs_of(runs, table_wholes(runs->table)), g_new(double, runs->all),
			array_of(struct witness), 0 };
	find_witnesses(pace);
	keep_closest_half(pace);
	if (compares_times(runs))
		g_clear_pointer(&pace->paces, g_free);
	// Those give a rough pace, and all that are steady by it a better one.
	for (int round = 0; round < 2 && pace->paces; round++) {
		bool is_told = set_paces(pace);
		if (is_told)
			find_moved(pace, limit);
		if (!is_told || !pace->steady_count)
			g_clear_pointer(&pace->paces, g_free);
	}
	return pace;
}

void pace_free(Pace *pace)
{
	for_each_in(struct witness, witness, pace->witnesses)
		g_free(witness->costs);
	g_array_unref(pace->witnesses);
	g_free(pace->totals);
	g_free(pace->paces);
	g_free(pace);
}
