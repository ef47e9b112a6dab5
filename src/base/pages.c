#include "base/pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

// The kernel uses huge pages only where they are aligned, so more is mapped and then trimmed.
static void *map_huge(size_t size)
{
	char *all = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (all == MAP_FAILED)
		g_error("out of memory");
	size_t before = -(uintptr_t)all % HUGE_PAGE;
	if (before)
		munmap(all, before);
	munmap(all + before + size, HUGE_PAGE - before);
	// Both are hints. Without them the pages come one by one.
	madvise(all + before, size, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE // since Linux 5.14
	madvise(all + before, size, MADV_POPULATE_WRITE);
#endif
	return all + before;
}

static size_t in_whole_pages(size_t size)
{
	size_t page = (size_t)getpagesize();
	return (size + page - 1) / page * page;
}

void *zeroed_new(size_t size)
{
	return memset(g_malloc(MAX(size, 1)), 0, size);
}

void *pages_new(size_t size)
{
	return size < HUGE_PAGE ? zeroed_new(size) : map_huge(in_whole_pages(size));
}

void pages_free(void *pages, size_t size)
{
	if (size < HUGE_PAGE)
		g_free(pages);
	else
		munmap(pages, size);
}

void pages_release_file(const void *mapped, size_t size)
{
	size_t page = (size_t)getpagesize(), before = -(uintptr_t)mapped % page;
	if (size > before)
		madvise((char *)mapped + before, (size - before) / page * page, MADV_DONTNEED);
}

void pages_keep_freed(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
	mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE);
#endif
}

void pages_give_back_freed(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
