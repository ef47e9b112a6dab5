// The one way in which work is spread over threads.
#pragma once

#include "base/base.h"

// `worker` is below the number of jobs, and no two tasks with the same one run at once.
typedef void parallel_task(void *data, size_t index, unsigned worker);

// Runs task for each index below `count` on up to `jobs` threads, and waits for all of them.
// Each worker gets its indexes in ascending order.
void parallel_for(unsigned jobs, size_t count, parallel_task *task, void *data);
