// Work that one thread hands out as it comes, and that other threads do meanwhile. Only the thread
// that made the queue may call these.
#pragma once

#include "base/base.h"

// `worker` is below the number of jobs, and no two tasks with the same one run at once. Each worker
// gets its items in the order in which they were pushed.
typedef void queued_task(void *data, void *item, unsigned worker);

typedef struct WorkQueue WorkQueue;

WorkQueue *work_queue_new(unsigned jobs, queued_task *task, void *data);
// Finishes the work first.
void work_queue_free(WorkQueue *queue);

void work_queue_push(WorkQueue *queue, void *item);
// Joins in until at most that many items have not been begun.
void work_queue_help(WorkQueue *queue, size_t most_waiting);
// Joins in, and returns once all items are done.
void work_queue_finish(WorkQueue *queue);
