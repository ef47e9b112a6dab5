// Finds the stretches of a timeline that are unlike the rest.
#include "analysis/timeline.h"

#include "model/names.h"

#include <math.h>

// A function is dense in a slice if it has so many times its mean there.
#define DENSE 4.0
// It is unusual there if chance is no cause: this is the logarithm of the odds against that.
#define LEAST_SURPRISE 10.0
// And it must have this share of the slice. One thread of eight is enough.
#define LEAST_SHARE 0.1
// If more of the slices between the ends are unusual than this, the program merely has phases.
#define MOST_UNUSUAL 0.25
// The share of the run at each end in which a program starts up or shuts down.
#define AT_END 0.05
// A function accounts for a spike as well as its caller does with this much of the caller's part.
#define NEARLY_ALL 0.9
// A function with this share of all samples is part of the program's rhythm, unless one stretch
// holds so much of it.
#define COMMON 0.05
#define MUCH_OF_IT 0.3
// In a lull, slices have less than this share of the median. It must lose so many times as much as
// any other dip, since a busy machine makes many.
#define LULL 0.75
#define DEEPER 3.0
enum { LONGEST_GAP = 3 }; // of usual slices within one spike

struct search {
	const Timeline *timeline;
	const struct timeline_slice *slices;
	uint32_t count;
	double total;
	double *totals;    // by symbol
	uint32_t *part_of; // by slice, its candidate; NO_ID if it is usual
};

// A run of unusual slices.
struct candidate {
	uint32_t first, end;
	double heaviest; // the most weight that an unusual function has in it
	// The function that accounts for it.
	symbol_id symbol;
	uint32_t distance;
	double weight;
};

// The logarithm of the odds against so many samples where those were expected, for a Poisson count.
static double surprise(double seen, double expected)
{
	return (seen > 0 ? seen * log(seen / expected) : 0) - (seen - expected);
}

// How many times its mean weight a function has in a slice. `cell` may be NULL.
static double density(const struct search *search, const struct timeline_cell *cell)
{
	return cell ? cell->amount.weight * search->count / search->totals[cell->key.symbol] : 0;
}

static bool is_unusual(const struct search *search, const struct timeline_cell *cell)
{
	double ratio = density(search, cell), samples = (double)cell->amount.samples;
	return ratio >= DENSE &&
	       cell->amount.weight >= LEAST_SHARE * search->slices[cell->key.slice].weight &&
	       surprise(samples, samples / ratio) >= LEAST_SURPRISE;
}

static const struct timeline_cell *cell_at(const struct search *search, uint32_t slice,
					   symbol_id symbol)
{
	uint32_t id = catalog_find(search->timeline->cells, (uint32_t[]){ slice, symbol });
	return id == NO_ID ? NULL : catalog_at(search->timeline->cells, id);
}

static bool is_at_end(const struct search *search, uint32_t first, uint32_t end)
{
	return MIN(first, search->count - end) < AT_END * search->count;
}

// `unusual` holds cells.
static GArray *find_candidates(const struct search *search, const GPtrArray *unusual)
{
	for_each_pointer(const struct timeline_cell, cell, unusual)
		search->part_of[cell->key.slice] = 0;
	GArray *all = array_of(struct candidate);
	for (uint32_t i = 0, end = 0; i < search->count; i++) {
		if (search->part_of[i] == NO_ID)
			continue;
		if (!all->len || i - end > LONGEST_GAP)
			g_array_append_vals(all, &(struct candidate){ .first = i, .symbol = NO_ID },
					    1);
		search->part_of[i] = all->len - 1;
		g_array_index(all, struct candidate, all->len - 1).end = end = i + 1;
	}
	return all;
}

// One unusual function in one candidate.
struct suspect {
	struct {
		uint32_t candidate;
		symbol_id symbol;
	} key;
	uint32_t distance;
	double weight;
};

// The program's own functions tell the most.
enum origin { OF_PROGRAM, OF_LIBRARY, OF_LOADER, OF_KERNEL };

static enum origin origin_of(const Profile *profile, symbol_id symbol)
{
	const char *path = profile_image(profile, profile_symbol(profile, symbol)->image)->path;
	enum image_kind kind = image_kind_of(span_of(path));
	if (kind == IS_KERNEL || kind == IS_MODULE)
		return OF_KERNEL;
	if (kind != IS_LIBRARY)
		return OF_PROGRAM;
	return g_str_has_prefix(base_name(path), "ld-") ? OF_LOADER : OF_LIBRARY;
}

static bool is_better(const Profile *profile, const struct suspect *suspect,
		      const struct candidate *candidate)
{
	symbol_id own = suspect->key.symbol, other = candidate->symbol;
	if (suspect->weight < NEARLY_ALL * candidate->heaviest)
		return false;
	return other == NO_ID ||
	       (COMPARE(origin_of(profile, own), origin_of(profile, other)) ?: COMPARE(suspect->distance, candidate->distance)
			?: strcmp(profile_symbol(profile, own)->shown, profile_symbol(profile, other)->shown)) < 0;
}

// Each gets the innermost function that has nearly as much of it as any.
static void choose_functions(const struct search *search, const GPtrArray *unusual,
			     GArray *candidates)
{
	struct candidate *all = (struct candidate *)candidates->data;
	g_autoptr(Catalog) suspects = catalog_of(struct suspect);
	for_each_pointer(const struct timeline_cell, cell, unusual) {
		uint32_t index = search->part_of[cell->key.slice];
		struct suspect *suspect =
			catalog_put(suspects, (uint32_t[]){ index, cell->key.symbol });
		suspect->distance = suspect->weight > 0 ? MIN(suspect->distance, cell->distance)
							: cell->distance;
		suspect->weight += cell->amount.weight;
		all[index].heaviest = MAX(all[index].heaviest, suspect->weight);
	}
	for (uint32_t id = 0; id < suspects->count; id++) {
		const struct suspect *suspect = catalog_at(suspects, id);
		struct candidate *candidate = &all[suspect->key.candidate];
		if (is_better(search->timeline->scope->profile, suspect, candidate)) {
			candidate->symbol = suspect->key.symbol;
			candidate->distance = suspect->distance;
			candidate->weight = suspect->weight;
		}
	}
}

static bool has_phases(const struct search *search, const GArray *candidates)
{
	uint32_t unusual = 0;
	for_each_in(const struct candidate, candidate, candidates) {
		uint32_t length = candidate->end - candidate->first;
		if (length > 2 * MOST_UNUSUAL * search->count ||
		    !is_at_end(search, candidate->first, candidate->end))
			unusual += length;
	}
	return unusual > MOST_UNUSUAL * search->count;
}

// Besides its rhythm, that is what the loader and the kernel do for any program.
static bool is_routine(const struct search *search, const struct candidate *candidate)
{
	if (is_at_end(search, candidate->first, candidate->end) &&
	    origin_of(search->timeline->scope->profile, candidate->symbol) >= OF_LOADER)
		return true;
	double own = search->totals[candidate->symbol];
	return own >= COMMON * search->total && candidate->weight < MUCH_OF_IT * own;
}

// A spike seldom fills its first and last slice, so those need only be dense.
static struct spike spike_of(const struct search *search, const struct candidate *candidate)
{
	symbol_id symbol = candidate->symbol;
	uint32_t first = candidate->first -
			 (density(search, cell_at(search, candidate->first - 1, symbol)) >= DENSE);
	uint32_t end = candidate->end +
		       (density(search, cell_at(search, candidate->end, symbol)) >= DENSE);
	bool is_minor = is_at_end(search, first, end) ||
			origin_of(search->timeline->scope->profile, symbol) == OF_KERNEL;
	double all = 0;
	for (uint32_t i = first; i < end; i++)
		all += search->slices[i].weight;
	return (struct spike){ timeline_stretch(search->timeline, first, end), symbol,
			       candidate->weight / all, 0, is_minor };
}

static int compare_candidates(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->weight,
		       ((const struct candidate *)a)->weight);
}

static void add_spikes(const struct search *search, GArray *spikes)
{
	const Catalog *cells = search->timeline->cells;
	g_autoptr(GPtrArray) unusual = g_ptr_array_new();
	for (uint32_t id = 0; id < cells->count; id++) {
		if (is_unusual(search, catalog_at(cells, id)))
			g_ptr_array_add(unusual, catalog_at(cells, id));
	}
	g_autoptr(GArray) candidates = find_candidates(search, unusual);
	if (has_phases(search, candidates))
		return;
	choose_functions(search, unusual, candidates);
	g_array_sort(candidates, compare_candidates);
	g_autoptr(Interner) functions = interner_new(0);
	for_each_in(const struct candidate, candidate, candidates) {
		if (is_routine(search, candidate))
			continue;
		uint32_t id = interner_add(functions, &candidate->symbol, sizeof candidate->symbol);
		if (id == spikes->len)
			g_array_append_vals(spikes, (struct spike[]){ spike_of(search, candidate) },
					    1);
		else
			g_array_index(spikes, struct spike, id).repeats++;
	}
}

static int compare_slices(const void *a, const void *b)
{
	return COMPARE(((const struct timeline_slice *)a)->weight,
		       ((const struct timeline_slice *)b)->weight);
}

static void add_lull(const struct search *search, GArray *spikes)
{
	const Timeline *timeline = search->timeline;
	g_autoptr(GArray) sorted = g_array_copy(timeline->slices);
	g_array_sort(sorted, compare_slices);
	double median = g_array_index(sorted, struct timeline_slice, search->count / 2).weight;
	struct candidate deepest = { 0 };
	double second = 0;
	for (struct candidate dip = { 0 }; dip.end < search->count; dip.end++) {
		dip.first = dip.end;
		for (dip.weight = 0;
		     dip.end < search->count && search->slices[dip.end].weight < LULL * median;
		     dip.end++)
			dip.weight += median - search->slices[dip.end].weight;
		if (!dip.first || dip.end == search->count)
			continue;
		second = MAX(second, MIN(dip.weight, deepest.weight));
		deepest = dip.weight > deepest.weight ? dip : deepest;
	}
	double samples_per_weight = (double)timeline->samples / search->total;
	double expected = (deepest.end - deepest.first) * median * samples_per_weight;
	if (deepest.weight > MAX(DEEPER * second, median / 2) &&
	    surprise(expected - deepest.weight * samples_per_weight, expected) >= LEAST_SURPRISE)
		g_array_append_vals(
			spikes,
			&(struct spike){ timeline_stretch(timeline, deepest.first, deepest.end),
					 .symbol = NO_ID },
			1);
}

static int compare_spikes(const void *a, const void *b)
{
	return COMPARE(((const struct spike *)a)->is_minor, ((const struct spike *)b)->is_minor);
}

GArray *find_spikes(const Timeline *timeline)
{
	g_autofree double *totals = g_new0(double, timeline->scope->profile->symbols->count + 1);
	g_autofree uint32_t *part_of = ids_new(timeline->slices->len);
	struct search search = { timeline,
				 (const struct timeline_slice *)timeline->slices->data,
				 timeline->slices->len,
				 0,
				 totals,
				 part_of };
	for_each_in(const struct timeline_slice, slice, timeline->slices)
		search.total += slice->weight;
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		totals[cell->key.symbol] += cell->amount.weight;
	}
	GArray *spikes = array_of(struct spike);
	add_spikes(&search, spikes);
	add_lull(&search, spikes);
	g_array_sort(spikes, compare_spikes); // It keeps the order of equals.
	return spikes;
}
