// POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see.
#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

struct loop {
	parallel_task *task;
	void *data;
	size_t count;
	atomic_size_t next;
	atomic_uint workers;
};

static void *work(void *data)
{
	struct loop *loop = data;
	unsigned worker = loop->workers++;
	for (size_t index; (index = loop->next++) < loop->count;)
		loop->task(loop->data, index, worker);
	return NULL;
}

void parallel_for(unsigned jobs, size_t count, parallel_task *task, void *data)
{
	struct loop loop = { .task = task, .data = data, .count = count };
	g_autofree pthread_t *threads = g_new(pthread_t, jobs + 1);
	size_t started = 0;
	// A thread that cannot be started leaves its share to the others.
	while (started + 1 < MIN(jobs, count) &&
	       !pthread_create(&threads[started], NULL, work, &loop))
		started++;
	work(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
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
	put_bytes(ordered->out, buffer->data, buffer->used);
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
