// Finds the stretches of a timeline that are unlike the rest.
#include "analysis/timeline.h"

#include <math.h>

// A function is dense in a slice if it has so many times its mean there. That makes a spike at most
// a quarter of the run.
#define DENSE 4.0
// It is unusual there if chance is no cause: this is the logarithm of the odds against that.
#define LEAST_SURPRISE 10.0
// A slice is unusual if such functions have this share of it. One thread of eight is enough.
#define LEAST_SHARE 0.1
// If more of the slices are unusual than this, the program merely has phases.
#define MOST_UNUSUAL 0.5

struct search {
	const Timeline *timeline;
	const struct timeline_slice *slices;
	uint32_t count;
	struct amount *totals; // by symbol
	double *unusual;       // by slice: the weight of the functions that are unusual there
	uint32_t *spike_of;    // by slice; NO_ID if it is usual
};

static double mean_samples(const struct search *search, const struct timeline_cell *cell)
{
	return (double)search->totals[cell->key.symbol].samples / search->count;
}

// `cell` may be NULL.
static bool is_dense(const struct search *search, const struct timeline_cell *cell)
{
	return cell && cell->amount.samples > 0 &&
	       (double)cell->amount.samples >= DENSE * mean_samples(search, cell);
}

// By the likelihood ratio of a Poisson count.
static bool is_unusual(const struct search *search, const struct timeline_cell *cell)
{
	double samples = (double)cell->amount.samples, mean = mean_samples(search, cell);
	return is_dense(search, cell) &&
	       samples * log(samples / mean) - (samples - mean) >= LEAST_SURPRISE;
}

static const struct timeline_cell *cell_at(const struct search *search, uint32_t slice,
					   symbol_id symbol)
{
	uint32_t id = catalog_find(search->timeline->cells, (uint32_t[]){ slice, symbol });
	return id == NO_ID ? NULL : catalog_at(search->timeline->cells, id);
}

// A run of unusual slices.
struct candidate {
	uint32_t first, end;
	struct spike spike;
	double heaviest; // the weight of the spike's function
};

static GArray *find_candidates(const struct search *search)
{
	GArray *all = array_of(struct candidate);
	uint32_t unusual = 0;
	for (uint32_t i = 0; i < search->count; i++) {
		if (search->unusual[i] <= 0 ||
		    search->unusual[i] < LEAST_SHARE * search->slices[i].amount.weight)
			continue;
		if (!i || search->spike_of[i - 1] == NO_ID)
			g_array_append_vals(all, &(struct candidate){ .first = i }, 1);
		struct candidate *last = &g_array_index(all, struct candidate, all->len - 1);
		search->spike_of[i] = all->len - 1;
		last->end = i + 1;
		last->spike.weight += search->unusual[i];
		unusual++;
	}
	return unusual > MOST_UNUSUAL * search->count ? g_array_set_size(all, 0) : all;
}

static void choose_functions(const struct search *search, GArray *candidates)
{
	const Catalog *cells = search->timeline->cells;
	g_autoptr(Interner) sums = interner_new(sizeof(double));
	for (uint32_t id = 0; candidates->len && id < cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(cells, id);
		uint32_t key[] = { search->spike_of[cell->key.slice], cell->key.symbol };
		if (key[0] == NO_ID || !is_unusual(search, cell))
			continue;
		struct candidate *candidate = &g_array_index(candidates, struct candidate, key[0]);
		double sum = *(double *)interner_put(sums, key, sizeof key) += cell->amount.weight;
		if ((COMPARE(sum, candidate->heaviest)
			     ?: COMPARE(candidate->spike.symbol, key[1])) > 0) {
			candidate->heaviest = sum;
			candidate->spike.symbol = key[1];
		}
	}
}

// A spike seldom fills its first and last slice, so those need only be dense.
static void measure(const struct search *search, struct candidate *candidate, double total)
{
	struct spike *spike = &candidate->spike;
	candidate->first -= candidate->first &&
			    is_dense(search, cell_at(search, candidate->first - 1, spike->symbol));
	candidate->end += is_dense(search, cell_at(search, candidate->end, spike->symbol));
	double own = 0, all = 0;
	for (uint32_t i = candidate->first; i < candidate->end; i++) {
		const struct timeline_cell *cell = cell_at(search, i, spike->symbol);
		own += cell ? cell->amount.weight : 0;
		all += search->slices[i].amount.weight;
	}
	spike->stretch =
		(struct stretch){ timeline_stretch(search->timeline, candidate->first).start,
				  timeline_stretch(search->timeline, candidate->end - 1).end };
	spike->share = own / all;
	spike->share_elsewhere =
		total > all ? (search->totals[spike->symbol].weight - own) / (total - all) : 0;
}

// Starting up and shutting down are unlike the rest in any program, so they come last.
static int compare_candidates(const void *left, const void *right, void *data)
{
	const struct candidate *a = left, *b = right;
	uint32_t count = ((const struct search *)data)->count;
	return COMPARE(!a->first || a->end == count, !b->first || b->end == count)
		       ?: COMPARE(b->spike.weight, a->spike.weight);
}

static GArray *one_for_each_function(const GArray *candidates)
{
	GArray *spikes = array_of(struct spike);
	g_autoptr(Interner) functions = interner_new(0);
	for_each_in(const struct candidate, candidate, candidates) {
		uint32_t id = interner_add(functions, &candidate->spike.symbol, sizeof(symbol_id));
		if (id == spikes->len)
			g_array_append_val(spikes, candidate->spike);
		else
			g_array_index(spikes, struct spike, id).repeats++;
	}
	return spikes;
}

GArray *find_spikes(const Timeline *timeline)
{
	uint32_t count = timeline->slices->len;
	g_autofree struct amount *totals =
		g_new0(struct amount, timeline->scope->profile->symbols->count + 1);
	g_autofree double *unusual = g_new0(double, count + 1);
	g_autofree uint32_t *spike_of = ids_new(count);
	struct search search = { timeline, (const struct timeline_slice *)timeline->slices->data,
				 count,    totals,
				 unusual,  spike_of };
	double total = 0;
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		amount_add(&totals[cell->key.symbol], cell->amount);
		total += cell->amount.weight;
	}
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		unusual[cell->key.slice] += is_unusual(&search, cell) ? cell->amount.weight : 0;
	}
	g_autoptr(GArray) candidates = find_candidates(&search);
	choose_functions(&search, candidates);
	for_each_in(struct candidate, candidate, candidates)
		measure(&search, candidate, total);
	g_array_sort_with_data(candidates, compare_candidates, &search);
	return one_for_each_function(candidates);
}
