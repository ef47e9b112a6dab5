// POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see.
#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

struct ParallelLoop {
	parallel_task *task;
	void *data;
	size_t count;
	atomic_size_t next;
	atomic_uint workers;
	size_t started;
	pthread_t threads[];
};

static void *work(void *data)
{
	ParallelLoop *loop = data;
	unsigned worker = loop->workers++;
	for (size_t index; (index = loop->next++) < loop->count;)
		loop->task(loop->data, index, worker);
	return NULL;
}

ParallelLoop *parallel_start(unsigned jobs, size_t count, parallel_task *task, void *data)
{
	ParallelLoop *loop = g_malloc(sizeof *loop + jobs * sizeof *loop->threads);
	*loop = (ParallelLoop){ .task = task, .data = data, .count = count };
	// A thread that cannot be started leaves its share to the others.
	while (loop->started + 1 < MIN(jobs, count) &&
	       !pthread_create(&loop->threads[loop->started], NULL, work, loop))
		loop->started++;
	return loop;
}

void parallel_finish(ParallelLoop *loop)
{
	if (!loop)
		return;
	work(loop);
	while (loop->started)
		pthread_join(loop->threads[--loop->started], NULL);
	g_free(loop);
}

void parallel_for(unsigned jobs, size_t count, parallel_task *task, void *data)
{
	parallel_finish(parallel_start(jobs, count, task, data));
}

struct sorting {
	unsigned jobs;
	char *items;
	size_t count, size;
	GCompareDataFunc compare;
	void *data;
};

static void sort_half(void *data, size_t half, unsigned worker)
{
	(void)worker;
	const struct sorting *whole = data;
	size_t first = whole->count / 2;
	parallel_sort(whole->jobs / 2, whole->items + half * first * whole->size,
		      half ? whole->count - first : first, whole->size, whole->compare,
		      whole->data);
}

void parallel_sort(unsigned jobs, void *items, size_t count, size_t size, GCompareDataFunc compare,
		   void *data)
{
	enum { WORTH_THREADS = 4096 };
	if (jobs <= 1 || count < WORTH_THREADS)
		return qsort_r(items, count, size, compare, data);
	parallel_for(2, 2, sort_half, &(struct sorting){ jobs, items, count, size, compare, data });
	size_t half = count / 2 * size;
	g_autofree char *first = g_memdup2(items, half);
	const char *left = first, *right = (char *)items + half,
		   *end = (char *)items + count * size;
	for (char *out = items; left < first + half; out += size) {
		const char **next = right < end && compare(right, left, data) < 0 ? &right : &left;
		memcpy(out, *next, size);
		*next += size;
	}
}

struct ordered {
	parallel_writer *task;
	void *data;
	Writer *out, **buffers; // by worker
	pthread_mutex_t lock;
	pthread_cond_t turned;
	size_t turn;
	atomic_bool failed;
};

static void write_in_turn(void *data, size_t index, unsigned worker)
{
	struct ordered *ordered = data;
	Writer *buffer = ordered->buffers[worker] = ordered->buffers[worker] ?: writer_new(-1);
	buffer->used = 0;
	if (!ordered->failed)
		ordered->task(ordered->data, index, buffer);
	pthread_mutex_lock(&ordered->lock);
	while (ordered->turn != index)
		pthread_cond_wait(&ordered->turned, &ordered->lock);
	put_large(ordered->out, buffer->data, buffer->used);
	ordered->failed = ordered->out->failure != 0;
	ordered->turn++;
	pthread_cond_broadcast(&ordered->turned);
	pthread_mutex_unlock(&ordered->lock);
}

void parallel_write(Writer *out, unsigned jobs, size_t count, parallel_writer *task, void *data)
{
	if (jobs <= 1 || count <= 1) {
		for (size_t index = 0; index < count; index++)
			task(data, index, out);
		return;
	}
	g_autofree Writer **buffers = g_new0(Writer *, jobs);
	struct ordered ordered = {
		task, data, out, buffers, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
		0,    false
	};
	parallel_for(jobs, count, write_in_turn, &ordered);
	for (unsigned i = 0; i < jobs; i++)
		g_clear_pointer(&buffers[i], writer_free);
}
