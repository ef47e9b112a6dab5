#include "windows.h"

#include "io/files.h"

#include <sys/mman.h>
#include <unistd.h>

// Mapped pages count as our memory, so only a window of the file is mapped at a time. Each starts
// where a huge page could.
enum { WINDOW_SIZE = 8 << 20, WINDOW_ALIGNMENT = 2 << 20 };

struct Windows {
	int fd;
	GBytes *latest;      // or NULL
	uint64_t start, end; // of that window in the file
};

// A compressed file does not start with what its stream delivers.
static bool starts_with(int fd, struct span head)
{
	g_autofree char *stored = g_malloc(head.size);
	ssize_t got = pread(fd, stored, head.size, 0);
	return got > 0 && span_equal(head, (struct span){ stored, (size_t)got });
}

Windows *windows_open(const Stream *stream)
{
	const struct stat *wanted = stream_status(stream);
	struct stat status;
	int fd = wanted && stream_is_seekable(stream)
			 ? file_open_regular(stream_name(stream), &status, NULL)
			 : -1;
	if (fd < 0)
		return NULL;
	g_autoptr(Windows) windows = g_new(Windows, 1);
	*windows = (Windows){ .fd = fd };
	bool is_same = !fstat(fd, &status) && status.st_dev == wanted->st_dev &&
		       status.st_ino == wanted->st_ino && starts_with(fd, stream_head(stream));
	return is_same ? g_steal_pointer(&windows) : NULL;
}

void windows_free(Windows *windows)
{
	g_clear_pointer(&windows->latest, g_bytes_unref);
	close(windows->fd);
	g_free(windows);
}

static void unmap(void *data)
{
	g_autofree struct span *mapping = data;
	munmap((void *)mapping->at, mapping->size);
}

static bool move_window(Windows *windows, uint64_t offset, size_t size)
{
	struct stat status;
	if (fstat(windows->fd, &status) || offset + size > (uint64_t)status.st_size)
		return false;
	uint64_t start = offset - offset % WINDOW_ALIGNMENT;
	uint64_t end = MIN(MAX(start + WINDOW_SIZE, offset + size), (uint64_t)status.st_size);
	struct span mapping = { .size = (size_t)(end - start) };
	mapping.at = mmap(NULL, mapping.size, PROT_READ, MAP_PRIVATE, windows->fd, (off_t)start);
	if (mapping.at == MAP_FAILED)
		return false;
	g_clear_pointer(&windows->latest, g_bytes_unref);
	windows->latest = g_bytes_new_with_free_func(mapping.at, mapping.size, unmap,
						     g_memdup2(&mapping, sizeof mapping));
	windows->start = start;
	windows->end = end;
	return true;
}

GBytes *windows_view(Windows *windows, uint64_t offset, size_t size)
{
	bool is_inside =
		windows->latest && offset >= windows->start && offset + size <= windows->end;
	return is_inside || move_window(windows, offset, size)
		       ? g_bytes_new_from_bytes(windows->latest, (size_t)(offset - windows->start),
						size)
		       : NULL;
}
