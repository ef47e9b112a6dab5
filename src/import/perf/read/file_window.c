#include "file_window.h"

#include <sys/mman.h>

// Mapped pages count as our memory, so only a window of the file is mapped at a time. Each starts
// where a huge page could.
enum { WINDOW_SIZE = 8 << 20, WINDOW_ALIGNMENT = 2 << 20 };

struct Windows {
	int fd;              // the stream's
	GBytes *latest;      // or NULL
	uint64_t start, end; // of that window in the file
};

Windows *windows_open(const Stream *stream)
{
	if (!stream_is_seekable(stream))
		return NULL;
	Windows *windows = g_new(Windows, 1);
	*windows = (Windows){ .fd = stream_descriptor(stream) };
	return windows;
}

void windows_free(Windows *windows)
{
	g_clear_pointer(&windows->latest, g_bytes_unref);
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
