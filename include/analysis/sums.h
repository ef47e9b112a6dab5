// Amounts by item and series. An item is a row or an arc; a series is one class in one run (see
// classes.h). With many series most items have samples in only a few, and only those take memory.
#pragma once

#include "model/profile.h"

// How a number stands to the true amount. One bit says that the truth may be more, and the other
// that it may be less. So the bound of a sum is the union of the bits of its terms.
enum bound { EXACT = 0, AT_LEAST = 1, AT_MOST = 2, UNKNOWN = AT_LEAST | AT_MOST };

// One item's amounts. They borrow from whatever holds them.
struct amounts {
	const struct amount *values;
	const uint32_t *series; // of each value, ascending; NULL if there is a value for each
	uint32_t count;
	enum bound bound; // holds for each of them
	// The sum over each side's runs, at the side's first series; NULL if it is not at hand.
	const struct amount *of_sides;
};

// Up to this many series, a value for each takes less room than a sparse table's keys.
enum { MOST_DENSE_SERIES = 12 };

static inline struct amounts dense_amounts(const struct amount *values, uint32_t series_count)
{
	return (struct amounts){ values, NULL, series_count, EXACT, NULL };
}

uint32_t sparse_index(struct amounts amounts, uint32_t series);

// The index of the first value that is of that series or of a later one.
static inline uint32_t amounts_index(struct amounts amounts, uint32_t series)
{
	return amounts.series ? sparse_index(amounts, series) : series;
}

static inline struct amount amounts_at(struct amounts amounts, uint32_t series)
{
	uint32_t index = amounts_index(amounts, series);
	return !amounts.series || (index < amounts.count && amounts.series[index] == series)
		       ? amounts.values[index]
		       : (struct amount){ 0 };
}

// The series of amounts.values[index].
static inline uint32_t amounts_series(struct amounts amounts, uint32_t index)
{
	return amounts.series ? amounts.series[index] : index;
}

// `sums` has a place for every series.
static inline void amounts_add_to(struct amount *sums, struct amounts amounts)
{
	for (uint32_t i = 0; i < amounts.count; i++)
		amount_add(&sums[amounts_series(amounts, i)], amounts.values[i]);
}

void amounts_take_from(struct amount *sums, struct amounts amounts);
bool amounts_are_zero(struct amounts amounts);

// Filled first, then finished, then read.
typedef struct {
	uint32_t width; // the number of series
	uint32_t room;  // for how many items, if every one has a value for each series
	struct amount *values;
	Interner *cells;           // while a sparse table is filled: (item, series) -> amount
	uint32_t *starts, *series; // once it is finished: where each item's values are, and whose
	GArray *bounds;            // a byte for each item up to the last that is not exact; or NULL
} Sums;

// More items than expected may be added.
Sums *sums_new(uint32_t width, uint32_t expected_items);
void sums_free(Sums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sums, sums_free)

struct amount *sums_make_cell(Sums *sums, uint32_t item, uint32_t series);

// Valid until the next call.
static inline struct amount *sums_cell(Sums *sums, uint32_t item, uint32_t series)
{
	return G_LIKELY(item < sums->room) ? &sums->values[(size_t)item * sums->width + series]
					   : sums_make_cell(sums, item, series);
}

static inline void sums_add(Sums *sums, uint32_t item, uint32_t series, struct amount amount)
{
	amount_add(sums_cell(sums, item, series), amount);
}

// Adds the bits of `bound` to the item's.
void sums_loosen(Sums *sums, uint32_t item, enum bound bound);
// Adds the amounts and their bound.
void sums_add_all(Sums *sums, uint32_t item, struct amounts amounts);
void sums_finish(Sums *sums, uint32_t item_count);

static inline struct amounts sums_of(const Sums *sums, uint32_t item)
{
	enum bound bound = sums->bounds && item < sums->bounds->len
				   ? g_array_index(sums->bounds, uint8_t, item)
				   : EXACT;
	if (!sums->starts)
		return (struct amounts){ sums->values + (size_t)item * sums->width, NULL,
					 sums->width, bound, NULL };
	uint32_t start = sums->starts[item];
	return (struct amounts){ sums->values + start, sums->series + start,
				 sums->starts[item + 1] - start, bound, NULL };
}

// Cuts finished sums down to `most`, which makes them AT_MOST. Arcs count a recursive call each
// time, so their sum may pass the total.
void sums_cap(Sums *sums, uint32_t item_count, struct amounts most);

// The weight of all items in all series.
double sums_total_weight(const Sums *sums, uint32_t item_count);
