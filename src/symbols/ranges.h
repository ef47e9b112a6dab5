// Finds the range that holds an address, in a GArray of ranges that may nest.
#pragma once

#include "base/base.h"

struct range {
	uint64_t start, end;
	uint32_t item;      // the owner's index for it
	uint32_t enclosing; // the nearest earlier range that is still open at `start`, or NO_ID
};

// Appends a range of code unless it is empty or was discarded, which linkers mark by address 0
// or 1.
void ranges_add_code(GArray *ranges, uint64_t start, uint64_t end, uint32_t item);

// Sets `enclosing` in ranges that are already sorted by start, with outer ones first.
void ranges_link(GArray *ranges);
// Sorts ranges by start and then by item, and links them.
void ranges_sort(GArray *ranges);

// Returns the innermost range that holds the address, or NULL.
const struct range *ranges_find(const GArray *ranges, uint64_t address);
// Does the same, and also tells for at least how many bytes the answer stays the same.
// `near` may be NULL; else it keeps the index of the last answer's floor, where the next is sought
// first.
const struct range *ranges_find_run(const GArray *ranges, uint64_t address, uint32_t *near,
				    uint64_t *length);
// Returns the last range that starts at or before the address, or NULL.
const struct range *ranges_floor(const GArray *ranges, uint64_t address);
