#include "base/work_queue.h"

struct helper {
	WorkQueue *queue;
	pthread_t thread;
};

struct WorkQueue {
	queued_task *task;
	void *data;
	unsigned jobs, started;

	pthread_mutex_t lock; // guards the rest
	pthread_cond_t pushed, idle;
	GPtrArray *items;
	unsigned next; // the items before this one have been begun
	unsigned running;
	bool closed;

	struct helper helpers[]; // the first is worker 1
};

WorkQueue *work_queue_new(unsigned jobs, queued_task *task, void *data)
{
	WorkQueue *queue = g_malloc(sizeof *queue + jobs * sizeof *queue->helpers);
	*queue = (WorkQueue){ .task = task,
			      .data = data,
			      .jobs = jobs,
			      .lock = PTHREAD_MUTEX_INITIALIZER,
			      .pushed = PTHREAD_COND_INITIALIZER,
			      .idle = PTHREAD_COND_INITIALIZER,
			      .items = g_ptr_array_new() };
	return queue;
}

static size_t waiting(const WorkQueue *queue)
{
	return queue->items->len - queue->next;
}

// The caller holds the lock, which is released while the task runs.
static void run_next(WorkQueue *queue, unsigned worker)
{
	void *item = queue->items->pdata[queue->next++];
	if (queue->next > waiting(queue)) {
		g_ptr_array_remove_range(queue->items, 0, queue->next);
		queue->next = 0;
	}
	queue->running++;
	pthread_mutex_unlock(&queue->lock);
	queue->task(queue->data, item, worker);
	pthread_mutex_lock(&queue->lock);
	if (!--queue->running)
		pthread_cond_signal(&queue->idle);
}

static void *keep_helping(void *data)
{
	const struct helper *helper = data;
	WorkQueue *queue = helper->queue;
	pthread_mutex_lock(&queue->lock);
	while (!queue->closed) {
		if (waiting(queue))
			run_next(queue, (unsigned)(helper - queue->helpers) + 1);
		else
			pthread_cond_wait(&queue->pushed, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

void work_queue_push(WorkQueue *queue, void *item)
{
	pthread_mutex_lock(&queue->lock);
	g_ptr_array_add(queue->items, item);
	bool is_behind = waiting(queue) + queue->running > queue->started + 1;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->pushed);
	// Threads start as they are needed. One that cannot leaves its share to the others.
	if (is_behind && queue->started + 1 < queue->jobs) {
		struct helper *helper = &queue->helpers[queue->started];
		helper->queue = queue;
		queue->started += !pthread_create(&helper->thread, NULL, keep_helping, helper);
	}
}

void work_queue_help(WorkQueue *queue, size_t most_waiting)
{
	pthread_mutex_lock(&queue->lock);
	while (waiting(queue) > most_waiting)
		run_next(queue, 0);
	pthread_mutex_unlock(&queue->lock);
}

void work_queue_finish(WorkQueue *queue)
{
	work_queue_help(queue, 0);
	pthread_mutex_lock(&queue->lock);
	while (queue->running)
		pthread_cond_wait(&queue->idle, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
}

void work_queue_free(WorkQueue *queue)
{
	work_queue_finish(queue);
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_broadcast(&queue->pushed);
	pthread_mutex_unlock(&queue->lock);
	while (queue->started)
		pthread_join(queue->helpers[--queue->started].thread, NULL);
	g_ptr_array_unref(queue->items);
	g_free(queue);
}
