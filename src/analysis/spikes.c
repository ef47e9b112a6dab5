// Finds the stretches of a timeline that are unlike the rest.
#include "analysis/timeline.h"

#include "scan.h"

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
// A function accounts for a spike as well as its caller does if it has this share of the caller's
// part.
#define NEARLY_ALL 0.9
// A function with this share of all samples is part of the program's rhythm, unless one stretch
// holds so much of it.
#define COMMON 0.05
#define MUCH_OF_IT 0.3
enum { LONGEST_GAP = 3 }; // in slices

struct search {
	const Timeline *timeline;
	const struct timeline_slice *slices;
	uint32_t count;
	double *totals;     // by symbol
	double *unusual;    // by slice: the weight of the functions that are unusual there
	uint32_t *spike_of; // by slice; NO_ID if it is usual
	double total;
};

// How many times its mean weight a function has in a slice.
static double density(const struct search *search, const struct timeline_cell *cell)
{
	return cell->amount.weight * search->count / search->totals[cell->key.symbol];
}

// `cell` may be NULL.
static bool is_dense(const struct search *search, const struct timeline_cell *cell)
{
	return cell && density(search, cell) >= DENSE;
}

// By the likelihood ratio of a Poisson count.
static bool is_unusual(const struct search *search, const struct timeline_cell *cell)
{
	double ratio = density(search, cell);
	return ratio >= DENSE &&
	       (double)cell->amount.samples * (log(ratio) - 1 + 1 / ratio) >= LEAST_SURPRISE;
}

static const struct timeline_cell *cell_at(const struct search *search, uint32_t slice,
					   symbol_id symbol)
{
	uint32_t id = catalog_find(search->timeline->cells, (uint32_t[]){ slice, symbol });
	return id == NO_ID ? NULL : catalog_at(search->timeline->cells, id);
}

// A run of unusual slices. It goes on after a short gap.
struct candidate {
	uint32_t first, end;
	double weight;    // of the unusual functions
	symbol_id symbol; // the heaviest of those
	double heaviest;  // its weight
	unsigned repeats;
};

static GArray *find_candidates(const struct search *search)
{
	GArray *all = array_of(struct candidate);
	uint32_t unusual = 0;
	for (uint32_t i = 0; i < search->count; i++) {
		if (search->unusual[i] <= 0 ||
		    search->unusual[i] < LEAST_SHARE * search->slices[i].amount.weight)
			continue;
		struct candidate *last =
			all->len ? &g_array_index(all, struct candidate, all->len - 1) : NULL;
		if (!last || i - last->end > LONGEST_GAP) {
			g_array_append_vals(all, &(struct candidate){ .first = i, .symbol = NO_ID },
					    1);
			last = &g_array_index(all, struct candidate, all->len - 1);
		}
		search->spike_of[i] = all->len - 1;
		last->end = i + 1;
		last->weight += search->unusual[i];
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
		if (timeline_outweighs(search->timeline, key[1], sum, candidate->symbol,
				       candidate->heaviest)) {
			candidate->heaviest = sum;
			candidate->symbol = key[1];
		}
	}
}

// A spike seldom fills its first and last slice, so those need only be dense.
static void widen(const struct search *search, struct candidate *candidate)
{
	candidate->first -=
		candidate->first &&
		is_dense(search, cell_at(search, candidate->first - 1, candidate->symbol));
	candidate->end += is_dense(search, cell_at(search, candidate->end, candidate->symbol));
}

static bool is_at_end(const struct search *search, const struct candidate *candidate)
{
	return !candidate->first || candidate->end == search->count;
}

// Starting up and shutting down are unlike the rest in any program, so they come last.
static int compare_candidates(const void *a, const void *b, void *search)
{
	return COMPARE(is_at_end(search, a), is_at_end(search, b))
		       ?: COMPARE(((const struct candidate *)b)->weight,
				  ((const struct candidate *)a)->weight);
}

static bool is_rhythm(const struct search *search, const struct candidate *candidate)
{
	double own = search->totals[candidate->symbol];
	return own >= COMMON * search->total && candidate->heaviest < MUCH_OF_IT * own;
}

static void drop_repeats(const struct search *search, GArray *candidates)
{
	struct candidate *all = (struct candidate *)candidates->data;
	g_autoptr(Interner) functions = interner_new(0);
	for (unsigned i = 0; i < candidates->len; i++) {
		if (is_rhythm(search, &all[i]))
			continue;
		uint32_t next = functions->count;
		uint32_t id = interner_add(functions, &all[i].symbol, sizeof(symbol_id));
		if (id == next)
			all[id] = all[i];
		else
			all[id].repeats++;
	}
	g_array_set_size(candidates, functions->count);
}

// What is known of the samples in a stretch that have a function on their stacks.
struct part {
	double least;      // their weight is at least this
	uint32_t distance; // the fewest frames between it and their leaves
};

// The weight of the stacks that end in one function and have another, or the same, as a frame.
struct passage {
	struct {
		symbol_id leaf;
		row_id row;
	} key;
	double weight;
	uint32_t stamp;
};

// Only the leaves of samples have times. But if the stacks from a function to a leaf weigh more
// than all that the leaf has outside the stretch, the rest of them lies inside. `inside` is by
// leaf, and the result by row.
static struct part *find_parts(const Table *table, const double *inside)
{
	const Scope *scope = table->scope;
	struct part *parts = g_new0(struct part, rows_count(table->rows) + 1);
	g_autofree double *totals = g_new0(double, scope->profile->symbols->count + 1);
	g_autoptr(Catalog) passages = catalog_of(struct passage);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		const struct record *stack = &scan.record;
		if (stack->head.kind != RECORD_STACK || !stack->depth ||
		    !timeline_counts(scope, stack->head.context, true))
			continue;
		symbol_id leaf = timeline_leaf(scope, stack);
		totals[leaf] += stack->amount.weight;
		for (uint32_t i = 0; inside[leaf] > 0 && i < stack->depth; i++) {
			row_id row = record_row(table->rows, stack, i);
			struct passage *passage = catalog_put(passages, (uint32_t[]){ leaf, row });
			if (first_in_stack(&passage->stamp, scan.serial))
				passage->weight += stack->amount.weight;
			parts[row].distance = MIN(parts[row].distance ?: UINT32_MAX, i + 1);
		}
	}
	for (uint32_t id = 0; id < passages->count; id++) {
		const struct passage *passage = catalog_at(passages, id);
		double outside = MAX(totals[passage->key.leaf] - inside[passage->key.leaf], 0);
		parts[passage->key.row].least += MAX(passage->weight - outside, 0);
	}
	return parts;
}

// The innermost function that has nearly as much of the spike as any that is dense there.
static row_id find_cause(const struct search *search, const struct candidate *candidate,
			 const Table *table)
{
	const Scope *scope = table->scope;
	g_autofree double *inside = g_new0(double, scope->profile->symbols->count + 1);
	for (uint32_t id = 0; id < search->timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(search->timeline->cells, id);
		if (cell->key.slice >= candidate->first && cell->key.slice < candidate->end &&
		    is_dense(search, cell))
			inside[cell->key.symbol] += cell->amount.weight;
	}
	g_autofree struct part *parts = find_parts(table, inside);
	double span = (double)(candidate->end - candidate->first) / search->count, most = 0;
	for (row_id row = 0; row < rows_count(table->rows); row++) {
		double all = side_weight(scope_side(scope, 0, SIDE_MAIN),
					 sums_of(table->totals->children, row));
		if (parts[row].least < DENSE * span * all &&
		    row_at(table->rows, row)->key.symbol != candidate->symbol)
			parts[row].least = 0;
		most = MAX(most, parts[row].least);
	}
	row_id cause = NO_ID;
	for_each_in(const row_id, row, table->ordering->all) {
		if (parts[*row].least > NEARLY_ALL * most &&
		    (cause == NO_ID || parts[*row].distance < parts[cause].distance))
			cause = *row;
	}
	return cause;
}

static GArray *describe(const struct search *search, const GArray *candidates, const Table *table,
			unsigned most)
{
	GArray *spikes = array_of(struct spike);
	for_each_in(const struct candidate, candidate, candidates) {
		if (candidate == (const struct candidate *)candidates->data + most)
			break;
		struct spike spike = {
			{ timeline_stretch(search->timeline, candidate->first).start,
			  timeline_stretch(search->timeline, candidate->end - 1).end },
			find_cause(search, candidate, table),
			candidate->repeats,
			is_at_end(search, candidate)
		};
		struct spike *last =
			spikes->len ? &g_array_index(spikes, struct spike, spikes->len - 1) : NULL;
		if (last && last->row == spike.row)
			last->repeats += 1 + spike.repeats;
		else if (spike.row != NO_ID)
			g_array_append_val(spikes, spike);
	}
	return spikes;
}

GArray *find_spikes(const Timeline *timeline, const Table *table, unsigned most)
{
	uint32_t count = timeline->slices->len;
	g_autofree double *totals = g_new0(double, timeline->scope->profile->symbols->count + 1);
	g_autofree double *unusual = g_new0(double, count + 1);
	g_autofree uint32_t *spike_of = ids_new(count);
	struct search search = { timeline, (const struct timeline_slice *)timeline->slices->data,
				 count,    totals,
				 unusual,  spike_of,
				 0 };
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		totals[cell->key.symbol] += cell->amount.weight;
		search.total += cell->amount.weight;
	}
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		unusual[cell->key.slice] += is_unusual(&search, cell) ? cell->amount.weight : 0;
	}
	g_autoptr(GArray) candidates = find_candidates(&search);
	choose_functions(&search, candidates);
	for_each_in(struct candidate, candidate, candidates)
		widen(&search, candidate);
	g_array_sort_with_data(candidates, compare_candidates, &search);
	drop_repeats(&search, candidates);
	return describe(&search, candidates, table, most);
}
