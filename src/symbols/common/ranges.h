// Finds the range that holds an address, in a GArray of ranges that may nest.
#pragma once

#include "base/base.h"

struct range {
	uint64_t start, end;
	uint32_t item;      // the owner's index for it
	uint32_t enclosing; // the nearest earlier range that is still open at `start`, or NO_ID
};

// Appends a range unless it is empty.
void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint32_t item);
// Removes the ranges for which `keep` is false. The others are still to be sorted or linked.
void ranges_filter(GArray *ranges, bool (*keep)(void *data, const struct range *range), void *data);

// Sets `enclosing` in ranges that are already sorted by start, with outer ones first.
void ranges_link(GArray *ranges);
// Sorts ranges by start and then by item, and links them.
void ranges_sort(GArray *ranges);
// Keeps one of each group of sorted ranges that start and end alike: the first of those with the
// highest merit. `merit` is asked only about such twins, and may be NULL.
void ranges_drop_twins(GArray *ranges, uint64_t (*merit)(void *data, const struct range *range),
		       void *data);

// Returns the innermost range that holds the address, or NULL.
const struct range *ranges_find(const GArray *ranges, uint64_t address);
// Returns the next range outside `inner` that holds the address too, or NULL.
const struct range *ranges_find_outer(const GArray *ranges, const struct range *inner,
				      uint64_t address);
// Does the same as ranges_find(), and also tells for at least how many bytes the answer stays the
// same. `near` may be NULL; else it keeps the index of the last answer's floor, where the next is
// sought first.
const struct range *ranges_find_run(const GArray *ranges, uint64_t address, uint32_t *near,
				    uint64_t *length);
// Returns the last range that starts at or before the address, or NULL.
const struct range *ranges_floor(const GArray *ranges, uint64_t address);
