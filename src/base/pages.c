#include "base/pages.h"

#include <sys/mman.h>

enum { SMALLEST_MAPPING = 1 << 16 };

void *pages_new(size_t size)
{
	if (size < SMALLEST_MAPPING)
		return g_malloc0(MAX(size, 1));
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (pages == MAP_FAILED)
		g_error("out of memory");
	return pages;
}

void pages_free(void *pages, size_t size)
{
	if (size < SMALLEST_MAPPING)
		g_free(pages);
	else
		munmap(pages, size);
}
