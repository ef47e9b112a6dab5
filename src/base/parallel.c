// POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see.
#include "base/parallel.h"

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

// What a task has written waits in a ring of buffers for its turn, so that the task's thread can go
// on. Whoever fills the buffer whose turn it is passes on all that are full.
enum { BUFFERS_PER_JOB = 4 };

struct buffer {
	Writer *text; // NULL until it is needed
	bool is_full;
};

struct ordered {
	parallel_writer *task;
	void *data;
	Writer *out;
	struct buffer *ring;
	size_t ring_size;
	pthread_mutex_t lock;
	pthread_cond_t turned;
	size_t turn;
	atomic_bool failed;
};

// The caller holds the lock, which is released while writing.
static void pass_on_full_buffers(struct ordered *ordered)
{
	for (struct buffer *next;
	     (next = &ordered->ring[ordered->turn % ordered->ring_size])->is_full;) {
		pthread_mutex_unlock(&ordered->lock);
		put_large(ordered->out, next->text->data, next->text->used);
		ordered->failed = ordered->out->failure != 0;
		pthread_mutex_lock(&ordered->lock);
		next->is_full = false;
		ordered->turn++;
		pthread_cond_broadcast(&ordered->turned);
	}
}

static void write_in_turn(void *data, size_t index, unsigned worker)
{
	(void)worker;
	struct ordered *ordered = data;
	struct buffer *buffer = &ordered->ring[index % ordered->ring_size];
	pthread_mutex_lock(&ordered->lock);
	while (index >= ordered->turn + ordered->ring_size)
		pthread_cond_wait(&ordered->turned, &ordered->lock);
	pthread_mutex_unlock(&ordered->lock);
	buffer->text = buffer->text ?: writer_new(-1);
	buffer->text->used = 0;
	if (!ordered->failed)
		ordered->task(ordered->data, index, buffer->text);
	pthread_mutex_lock(&ordered->lock);
	buffer->is_full = true;
	if (index == ordered->turn)
		pass_on_full_buffers(ordered);
	pthread_mutex_unlock(&ordered->lock);
}

void parallel_write(Writer *out, unsigned jobs, size_t count, parallel_writer *task, void *data)
{
	if (jobs <= 1 || count <= 1) {
		for (size_t index = 0; index < count; index++)
			task(data, index, out);
		return;
	}
	size_t ring_size = (size_t)BUFFERS_PER_JOB * jobs;
	g_autofree struct buffer *ring = g_new0(struct buffer, ring_size);
	struct ordered ordered = { task,
				   data,
				   out,
				   ring,
				   ring_size,
				   PTHREAD_MUTEX_INITIALIZER,
				   PTHREAD_COND_INITIALIZER,
				   0,
				   false };
	parallel_for(jobs, count, write_in_turn, &ordered);
	for (size_t i = 0; i < ring_size; i++)
		g_clear_pointer(&ring[i].text, writer_free);
}
