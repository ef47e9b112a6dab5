// Spreads work whose extent is known over threads.
#pragma once

#include "base/writer.h"

// `worker` is below the number of jobs, and no two tasks with the same one run at once.
typedef void parallel_task(void *data, size_t index, unsigned worker);

// Runs task for each index below `count` on up to `jobs` threads, and waits for all of them.
// Each worker gets its indexes in ascending order.
void parallel_for(unsigned jobs, size_t count, parallel_task *task, void *data);

// The part of `count` items that is slice number `index` of `slices`.
struct slice {
	uint32_t start, end;
};

static inline struct slice slice_of(uint32_t count, size_t index, unsigned slices)
{
	return (struct slice){ (uint32_t)(count * (uint64_t)index / slices),
			       (uint32_t)(count * (uint64_t)(index + 1) / slices) };
}

// How many slices to cut `count` items into, if it takes `least` to be worth a thread.
static inline unsigned slices_for(unsigned jobs, size_t count, size_t least)
{
	return (unsigned)CLAMP(count / least, 1, MAX(jobs, 1));
}

// As qsort_r(), on up to `jobs` threads. Equal items end up in no certain order.
void parallel_sort(unsigned jobs, void *items, size_t count, size_t size, GCompareDataFunc compare,
		   void *data);

typedef void parallel_writer(void *data, size_t index, Writer *out);

// As parallel_for(), but what the tasks write reaches `out` in the order of their indexes.
void parallel_write(Writer *out, unsigned jobs, size_t count, parallel_writer *task, void *data);
