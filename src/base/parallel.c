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
	g_autofree pthread_t *threads = g_new(pthread_t, jobs);
	size_t started = 0;
	// A thread that cannot be started leaves its share to the others.
	while (started + 1 < MIN(jobs, count) &&
	       !pthread_create(&threads[started], NULL, work, &loop))
		started++;
	work(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
}
