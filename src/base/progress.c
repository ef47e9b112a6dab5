#include "base/progress.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, REDRAW_NS = 100000000, SECOND_NS = 1000000000 };

// The descriptor on which a bar is shown, or -1. It is global because signals are.
static atomic_int shown_on = -1;

void progress_erase(void)
{
	static const char erase[] = "\r\033[K";
	int fd = atomic_exchange(&shown_on, -1);
	if (fd >= 0)
		(void)!write(fd, erase, strlen(erase));
}

struct Progress {
	FILE *terminal;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t ending;
	bool ended;
	const char *task;
	uint64_t done, total;
};

// Some steps are one long call to a library, and then the time is all that moves.
static void draw(const Progress *progress, double seconds)
{
	g_autofree char *amount = NULL;
	if (progress->total) {
		double share = MIN((double)progress->done / (double)progress->total, 1);
		g_autofree char *bar = g_strnfill((size_t)(share * BAR_WIDTH), '#');
		amount = g_strdup_printf(" [%-*s] %3.0f%%", BAR_WIDTH, bar, share * 100);
	} else if (progress->done) {
		amount = g_strdup_printf(": %" PRIu64 " MiB", progress->done >> 20);
	}
	fprintf(progress->terminal, "\r%s%s, %.1f s\033[K", progress->task, amount ?: "", seconds);
}

static void *keep_drawing(void *data)
{
	Progress *progress = data;
	struct timespec next;
	clock_gettime(CLOCK_REALTIME, &next);
	next.tv_sec++;
	int64_t start = g_get_monotonic_time();
	pthread_mutex_lock(&progress->lock);
	while (!progress->ended) {
		if (!pthread_cond_timedwait(&progress->ending, &progress->lock, &next))
			continue;
		if (progress->task) {
			draw(progress, (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
			shown_on = fileno(progress->terminal);
		}
		next.tv_sec += (next.tv_nsec + REDRAW_NS) / SECOND_NS;
		next.tv_nsec = (next.tv_nsec + REDRAW_NS) % SECOND_NS;
	}
	pthread_mutex_unlock(&progress->lock);
	progress_erase();
	return NULL;
}

Progress *progress_new(FILE *terminal)
{
	Progress *progress = g_new(Progress, 1);
	*progress = (Progress){ .terminal = terminal,
				.lock = PTHREAD_MUTEX_INITIALIZER,
				.ending = PTHREAD_COND_INITIALIZER };
	if (pthread_create(&progress->thread, NULL, keep_drawing, progress))
		g_clear_pointer(&progress, g_free);
	return progress;
}

void progress_free(Progress *progress)
{
	if (!progress)
		return;
	pthread_mutex_lock(&progress->lock);
	progress->ended = true;
	pthread_cond_signal(&progress->ending);
	pthread_mutex_unlock(&progress->lock);
	pthread_join(progress->thread, NULL);
	g_free(progress);
}

void progress_set(Progress *progress, const char *task, uint64_t done, uint64_t total)
{
	if (!progress)
		return;
	hold_lock(&progress->lock);
	progress->task = task;
	progress->done = done;
	progress->total = total;
}

void progress_add(Progress *progress, uint64_t more)
{
	if (!progress)
		return;
	hold_lock(&progress->lock);
	progress->done += more;
}
