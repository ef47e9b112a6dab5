#include "analysis/sums.h"

#include "analysis/groups.h"
#include "base/pages.h"

struct cell_key {
	uint32_t item, series;
};

uint32_t sparse_index(struct amounts amounts, uint32_t series)
{
	uint32_t low = 0, high = amounts.count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (amounts.series[middle] < series)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void amounts_take_from(struct amount *sums, struct amounts amounts)
{
	for (uint32_t i = 0; i < amounts.count; i++) {
		struct amount *sum = &sums[amounts_series(amounts, i)];
		sum->samples -= amounts.values[i].samples;
		sum->weight -= amounts.values[i].weight;
	}
}

bool amounts_are_zero(struct amounts amounts)
{
	for (uint32_t i = 0; i < amounts.count; i++) {
		if (!amount_is_zero(amounts.values[i]))
			return false;
	}
	return true;
}

Sums *sums_new(uint32_t width, uint32_t expected_items)
{
	Sums *sums = g_new0(Sums, 1);
	sums->width = width;
	if (width > MOST_DENSE_SERIES) {
		sums->cells = interner_new(sizeof(struct amount));
		return sums;
	}
	sums->room = MAX(expected_items, 1);
	sums->values = zeroed_new((size_t)sums->room * width * sizeof *sums->values);
	return sums;
}

void sums_free(Sums *sums)
{
	interner_free(sums->cells);
	g_free(sums->values);
	g_free(sums->starts);
	g_free(sums->series);
	g_clear_pointer(&sums->bounds, g_array_unref);
	g_free(sums);
}

static void grow(Sums *sums, uint32_t room)
{
	size_t before = (size_t)sums->room * sums->width, after = (size_t)room * sums->width;
	sums->values = g_renew(struct amount, sums->values, after);
	memset(sums->values + before, 0, (after - before) * sizeof *sums->values);
	sums->room = room;
}

struct amount *sums_make_cell(Sums *sums, uint32_t item, uint32_t series)
{
	if (sums->cells)
		return interner_put(sums->cells, &(struct cell_key){ item, series },
				    sizeof(struct cell_key));
	grow(sums, item + 1 + item / 2);
	return &sums->values[(size_t)item * sums->width + series];
}

void sums_loosen(Sums *sums, uint32_t item, enum bound bound)
{
	if (bound == EXACT)
		return;
	sums->bounds = sums->bounds ?: array_of(uint8_t);
	g_array_set_size(sums->bounds, MAX(sums->bounds->len, item + 1));
	g_array_index(sums->bounds, uint8_t, item) |= bound;
}

void sums_add_all(Sums *sums, uint32_t item, struct amounts amounts)
{
	sums_loosen(sums, item, amounts.bound);
	for (uint32_t i = 0; i < amounts.count; i++) {
		if (!amount_is_zero(amounts.values[i]))
			sums_add(sums, item, amounts_series(amounts, i), amounts.values[i]);
	}
}

static const struct cell_key *key_of(const Sums *sums, uint32_t cell)
{
	return interner_key(sums->cells, cell);
}

// Two counting sorts leave the cells ordered by item, and within each item by series.
static void sort_cells(Sums *sums, uint32_t item_count)
{
	uint32_t count = sums->cells->count;
	g_autofree uint32_t *keys = ids_new(count);
	for (uint32_t cell = 0; cell < count; cell++)
		keys[cell] = key_of(sums, cell)->series;
	g_autoptr(Groups) by_series = groups_new(keys, 1, count, sums->width);
	for (uint32_t i = 0; i < count; i++)
		keys[i] = key_of(sums, by_series->members[i])->item;
	g_autoptr(Groups) by_item = groups_new(keys, 1, count, item_count);

	sums->starts = g_steal_pointer(&by_item->starts);
	sums->series = ids_new(count);
	sums->values = g_new(struct amount, (size_t)count + 1);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t cell = by_series->members[by_item->members[i]];
		sums->series[i] = key_of(sums, cell)->series;
		sums->values[i] = *(const struct amount *)interner_value(sums->cells, cell);
	}
	g_clear_pointer(&sums->cells, interner_free);
}

void sums_finish(Sums *sums, uint32_t item_count)
{
	if (sums->cells)
		sort_cells(sums, item_count);
	else if (item_count > sums->room)
		grow(sums, item_count);
}

void sums_cap(Sums *sums, uint32_t item_count, struct amounts most)
{
	for (uint32_t item = 0; item < item_count; item++) {
		struct amounts own = sums_of(sums, item);
		for (uint32_t i = 0; i < own.count; i++) {
			struct amount limit = amounts_at(most, amounts_series(own, i));
			struct amount *amount = (struct amount *)&own.values[i];
			if (amount->samples <= limit.samples &&
			    (limit.samples || amount->weight <= limit.weight))
				continue;
			*amount = limit;
			sums_loosen(sums, item, AT_MOST);
		}
	}
}

double sums_total_weight(const Sums *sums, uint32_t item_count)
{
	size_t count = sums->starts ? sums->starts[item_count] : (size_t)item_count * sums->width;
	double weight = 0;
	for (size_t i = 0; i < count; i++)
		weight += sums->values[i].weight;
	return weight;
}
