// Keeps operfs, and the reports of their sessions, out of each other's way.
#include "import/operf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

SessionsLock sessions_lock(const char *samples, int kind)
{
	int fd = open(samples, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		(void)TEMP_FAILURE_RETRY(flock(fd, kind));
	return fd;
}

void sessions_unlock(SessionsLock lock)
{
	if (lock >= 0)
		close(lock);
}
