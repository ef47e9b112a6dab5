#include "ranges.h"

// Real code nests far less; the bound keeps a hostile table from making look-ups linear.
enum { DEEPEST_NESTING = 256 };

void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint32_t item)
{
	struct range range = { start, end, item, NO_ID };
	if (start < end)
		g_array_append_val(ranges, range);
}

void ranges_filter(GArray *ranges, bool (*keep)(void *data, const struct range *range), void *data)
{
	unsigned kept = 0;
	for_each_in(const struct range, range, ranges) {
		if (keep(data, range))
			g_array_index(ranges, struct range, kept++) = *range;
	}
	g_array_set_size(ranges, kept);
}

void ranges_link(GArray *ranges)
{
	struct range *all = (struct range *)ranges->data;
	for (uint32_t i = 0; i < ranges->len; i++) {
		uint32_t open = i ? i - 1 : NO_ID;
		while (open != NO_ID && all[open].end <= all[i].start)
			open = all[open].enclosing;
		all[i].enclosing = open;
	}
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->item, b->item);
}

void ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, compare_ranges);
	ranges_link(ranges);
}

void ranges_drop_twins(GArray *ranges, uint64_t (*merit)(void *data, const struct range *range),
		       void *data)
{
	struct range *all = (struct range *)ranges->data;
	unsigned kept = 0;
	for (unsigned i = 0; i < ranges->len; i++) {
		struct range *last = kept ? &all[kept - 1] : NULL;
		if (!last || last->start != all[i].start || last->end != all[i].end)
			all[kept++] = all[i];
		else if (merit && merit(data, &all[i]) > merit(data, last))
			*last = all[i];
	}
	ranges_link(g_array_set_size(ranges, kept));
}

const struct range *ranges_floor(const GArray *ranges, uint64_t address)
{
	const struct range *found = (const struct range *)ranges->data;
	if (!ranges->len || address < found->start)
		return NULL;
	// This binary search has no branch on the data, as the processor could not predict one.
	for (size_t count = ranges->len; count > 1; count -= count / 2)
		found += found[count / 2].start <= address ? count / 2 : 0;
	return found;
}

static const struct range *holder_from(const GArray *ranges, const struct range *found,
				       uint64_t address)
{
	for (unsigned steps = 0; found && address >= found->end; steps++) {
		if (found->enclosing == NO_ID || steps == DEEPEST_NESTING)
			return NULL;
		found = &g_array_index(ranges, struct range, found->enclosing);
	}
	return found;
}

const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
	return holder_from(ranges, ranges_floor(ranges, address), address);
}

const struct range *ranges_find_outer(const GArray *ranges, const struct range *inner,
				      uint64_t address)
{
	if (inner->enclosing == NO_ID)
		return NULL;
	return holder_from(ranges, &g_array_index(ranges, struct range, inner->enclosing), address);
}

static bool is_floor(const GArray *ranges, uint32_t index, uint64_t address)
{
	const struct range *all = (const struct range *)ranges->data;
	return index < ranges->len && all[index].start <= address &&
	       (index + 1 == ranges->len || address < all[index + 1].start);
}

const struct range *ranges_find_run(const GArray *ranges, uint64_t address, uint32_t *near,
				    uint64_t *length)
{
	const struct range *first = (const struct range *)ranges->data;
	uint32_t guess = near ? *near + !is_floor(ranges, *near, address) : NO_ID;
	const struct range *floor =
		is_floor(ranges, guess, address) ? first + guess : ranges_floor(ranges, address);
	const struct range *holder = holder_from(ranges, floor, address);
	uint32_t next = floor ? (uint32_t)(floor - first) + 1 : 0;
	if (near)
		*near = next - 1;
	*length = MIN(holder ? holder->end - address : UINT64_MAX,
		      next < ranges->len ? first[next].start - address : UINT64_MAX);
	return holder;
}
