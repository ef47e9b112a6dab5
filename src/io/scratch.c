#include "io/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

// Signals belong to the process, so this state is global.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *paths;
static sem_t signalled;
static atomic_int caught;

void scratch_lock(void)
{
	pthread_mutex_lock(&lock);
}

void scratch_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

static void remove_paths(void)
{
	for (const GSList *path = paths; path; path = path->next)
		nftw(path->data, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	g_clear_slist(&paths, g_free);
}

void scratch_remove_all(void)
{
	scratch_lock();
	remove_paths();
	scratch_unlock();
}

// Removing a tree is not safe in a handler, so a thread waits to do it.
static void *clean_up_after_signal(void *unused)
{
	while (sem_wait(&signalled))
		continue;
	scratch_lock();
	remove_paths();
	if (caught == SIGBUS) {
		fputs("opreport-like: error: a file shrank while it was read\n", stderr);
		_exit(EXIT_FAILURE);
	}
	signal(caught, SIG_DFL);
	raise(caught);
	return unused;
}

static void on_signal(int number)
{
	caught = number;
	sem_post(&signalled);
	if (number == SIGBUS) {
		for (;;) // returning would repeat the fault
			pause();
	}
}

void scratch_watch_signals(void)
{
	pthread_t thread;
	sem_init(&signalled, 0, 0);
	if (pthread_create(&thread, NULL, clean_up_after_signal, NULL))
		return;
	pthread_detach(thread);
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGBUS };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, before;
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		// One that nohup or a shell has us ignore stays ignored.
		if (!sigaction(numbers[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
}

const char *scratch_directory(GError **error)
{
	scratch_lock();
	char *path = g_dir_make_tmp("opreport-like-XXXXXX", error);
	if (path)
		paths = g_slist_prepend(paths, path);
	scratch_unlock();
	return path;
}

int scratch_file_beside(const char *path, const char **made, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);
	char *name = g_build_filename(directory, ".opreport-like-XXXXXX", NULL);
	scratch_lock();
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0) {
		(void)fail(error, "cannot write %s: %s", path, g_strerror(errno));
		g_free(name);
	} else {
		paths = g_slist_prepend(paths, name);
		*made = name;
	}
	scratch_unlock();
	return fd;
}

int scratch_anonymous_file(GError **error)
{
	g_autofree char *path = NULL;
	scratch_lock();
	int fd = g_file_open_tmp("opreport-like-XXXXXX", &path, error);
	if (fd >= 0)
		unlink(path);
	scratch_unlock();
	return fd;
}
