#include "analysis/subtotal.h"

void subtotal_clear(Subtotal *subtotal)
{
	g_free(subtotal->by_series);
	g_free(subtotal->used);
	g_free(subtotal->values);
	g_free(subtotal->of_sides);
	g_free(subtotal->series);
}

static uint32_t word_count(const Classes *classes)
{
	return (classes->series_count + 63) / 64;
}

// Lists the series in use, ascending, and returns their number.
static uint32_t list_used(Subtotal *subtotal)
{
	uint32_t count = 0;
	for (uint32_t word = 0; word < word_count(subtotal->classes); word++) {
		for (uint64_t bits = subtotal->used[word]; bits; bits &= bits - 1)
			subtotal->series[count++] = 64 * word + (uint32_t)__builtin_ctzll(bits);
	}
	return count;
}

static void allocate(Subtotal *subtotal, const Classes *classes)
{
	uint32_t width = classes->series_count;
	subtotal->classes = classes;
	subtotal->by_series = g_new0(struct amount, width);
	if (width <= MOST_DENSE_SERIES)
		return;
	subtotal->used = g_new0(uint64_t, word_count(classes));
	subtotal->values = g_new(struct amount, width);
	subtotal->of_sides = g_new0(struct amount, width);
	subtotal->series = ids_new(width);
}

void subtotal_start(Subtotal *subtotal, const Classes *classes)
{
	if (!subtotal->classes)
		return allocate(subtotal, classes);
	if (!subtotal->used) {
		memset(subtotal->by_series, 0, classes->series_count * sizeof(struct amount));
		return;
	}
	for (uint32_t i = list_used(subtotal); i--;) {
		uint32_t series = subtotal->series[i];
		subtotal->by_series[series] = (struct amount){ 0 };
		subtotal->of_sides[classes->first_of_side[series]] = (struct amount){ 0 };
	}
	memset(subtotal->used, 0, word_count(classes) * sizeof *subtotal->used);
}

struct amounts subtotal_amounts(Subtotal *subtotal)
{
	if (!subtotal->used)
		return dense_amounts(subtotal->by_series, subtotal->classes->series_count);
	uint32_t count = list_used(subtotal), side = NO_ID;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t series = subtotal->series[i];
		if (subtotal->classes->first_of_side[series] != side) {
			side = subtotal->classes->first_of_side[series];
			subtotal->of_sides[side] = (struct amount){ 0 };
		}
		subtotal->values[i] = subtotal->by_series[series];
		amount_add(&subtotal->of_sides[side], subtotal->values[i]);
	}
	return (struct amounts){ subtotal->values, subtotal->series, count, EXACT,
				 subtotal->of_sides };
}
