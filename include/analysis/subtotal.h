// A sum of amounts that is made again and again, such as that of a block's callers. With hundreds
// of runs, making and reading it takes time only for the series that it has samples in.
#pragma once

#include "analysis/classes.h"

// It starts out zeroed, and is ready after the first subtotal_start().
typedef struct {
	const Classes *classes;
	struct amount *by_series;
	// The rest is NULL where there are few series.
	uint64_t *used;                   // a bit for each series
	struct amount *values, *of_sides; // these and `series` are lent to struct amounts
	uint32_t *series;
} Subtotal;

void subtotal_clear(Subtotal *subtotal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subtotal, subtotal_clear)

// Sets the sum to nothing.
void subtotal_start(Subtotal *subtotal, const Classes *classes);

static inline void subtotal_add(Subtotal *subtotal, uint32_t series, struct amount amount)
{
	amount_add(&subtotal->by_series[series], amount);
	if (subtotal->used)
		subtotal->used[series / 64] |= (uint64_t)1 << series % 64;
}

static inline void subtotal_add_all(Subtotal *subtotal, struct amounts amounts)
{
	for (uint32_t i = 0; i < amounts.count; i++)
		subtotal_add(subtotal, amounts_series(amounts, i), amounts.values[i]);
}

// The sum so far. It is valid until the next call with this subtotal.
struct amounts subtotal_amounts(Subtotal *subtotal);
