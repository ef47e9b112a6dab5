// The one way in which work is spread over threads.
#pragma once

#include "base/writer.h"

// `worker` is below the number of jobs, and no two tasks with the same one run at once.
typedef void parallel_task(void *data, size_t index, unsigned worker);

// Runs task for each index below `count` on up to `jobs` threads, and waits for all of them.
// Each worker gets its indexes in ascending order.
void parallel_for(unsigned jobs, size_t count, parallel_task *task, void *data);

// The same in two steps. Until it finishes the loop, where it joins in, the caller is free for
// other work. Finishing NULL does nothing.
typedef struct ParallelLoop ParallelLoop;
ParallelLoop *parallel_start(unsigned jobs, size_t count, parallel_task *task, void *data);
void parallel_finish(ParallelLoop *loop);

typedef void parallel_writer(void *data, size_t index, Writer *out);

// As parallel_for(), but what the tasks write reaches `out` in the order of their indexes.
void parallel_write(Writer *out, unsigned jobs, size_t count, parallel_writer *task, void *data);
