#include "kallsyms_copy.h"

#include "io/files.h"

#include <unistd.h>

// This reaches past the per-CPU variables, which some kernels list before their code.
enum { HEAD_SIZE = 1 << 16 };

// Returns as much of the file's start as can be read into `room`, which has HEAD_SIZE bytes.
static struct span read_head(const char *path, char *room)
{
	struct stat status;
	int fd = file_open_regular(path, &status, NULL);
	size_t size = 0;
	if (fd < 0)
		return span_of("");
	for (ssize_t got; size < HEAD_SIZE && (got = read(fd, room + size, HEAD_SIZE - size)) > 0;)
		size += (size_t)got;
	close(fd);
	return (struct span){ room, size };
}

// One build of the kernel moves as a whole from boot to boot. So two listings of it agree on all
// of its code if they agree on where that starts.
static bool start_alike(const char *copy, const char *running)
{
	g_autofree char *room = g_malloc(2 * (size_t)HEAD_SIZE);
	struct span head = read_head(copy, room);
	return span_find(head, " _stext\n") &&
	       span_equal(head, read_head(running, room + HEAD_SIZE));
}

Binary *kallsyms_open_copy(Finder *finder, const char *build_id, const char *running)
{
	g_autofree char *file =
		build_id ? finder_in_perf_cache(finder, build_id, "kallsyms") : NULL;
	Binary *copy =
		file && start_alike(file, running) ? finder_open_kallsyms(finder, file) : NULL;
	// A copy that was cut short lacks the end of the code.
	uint64_t end;
	return copy && binary_anchor(copy, "_etext", &end) ? copy : NULL;
}

struct KallsymsAhead {
	Finder *finder;
	char *build_id;
	const char *running;
	pthread_t thread;
	bool started;
};

static void *open_ahead(void *data)
{
	const KallsymsAhead *ahead = data;
	return kallsyms_open_copy(ahead->finder, ahead->build_id, ahead->running)
		       ?: finder_open_kallsyms(ahead->finder, ahead->running);
}

KallsymsAhead *kallsyms_ahead_start(Finder *finder, const char *build_id, const char *running)
{
	KallsymsAhead *ahead = g_new(KallsymsAhead, 1);
	*ahead = (KallsymsAhead){ .finder = finder,
				  .build_id = g_strdup(build_id),
				  .running = running };
	ahead->started = !pthread_create(&ahead->thread, NULL, open_ahead, ahead);
	return ahead;
}

void kallsyms_ahead_finish(KallsymsAhead *ahead)
{
	if (ahead->started)
		pthread_join(ahead->thread, NULL);
	g_free(ahead->build_id);
	g_free(ahead);
}
