// Keeps operfs, and the reports of their sessions, out of each other's way.
#include "import/operf.h"

#include "io/files.h"
#include "io/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static int open_directory(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

SessionsLock sessions_lock(const char *samples, int kind)
{
	int fd = open_directory(samples);
	if (fd >= 0)
		(void)TEMP_FAILURE_RETRY(flock(fd, kind));
	return fd;
}

void sessions_unlock(SessionsLock lock)
{
	if (lock >= 0)
		close(lock);
}

GPtrArray *sessions_workplaces(const char *samples, bool running)
{
	g_autoptr(GPtrArray) names = directory_names(samples);
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
	for_each_pointer(const char, name, names) {
		g_autofree char *path = g_build_filename(samples, name, NULL);
		g_auto(SessionsLock) lock =
			g_str_has_prefix(name, HIDDEN_SCRATCH) ? open_directory(path) : -1;
		if (lock < 0)
			continue;
		// Without locks, an operf is known neither to run nor to be gone.
		int cause = flock(lock, LOCK_SH | LOCK_NB) ? errno : 0;
		if (cause == (running ? EWOULDBLOCK : 0))
			g_ptr_array_add(found, g_steal_pointer(&path));
	}
	return found;
}
