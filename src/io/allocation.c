// Ends the program at the first allocation that fails, in our code or in a library. Left to
// themselves, libdw, libbfd and others crash, or go on without what they could not read.
//
// These functions take the place of the C library's, and call those. A sanitizer needs its own:
// Clang's replace these, which are weak, and with GCC's these are left out.
#include "io/scratch.h"

#include <dlfcn.h>
#include <sys/sysinfo.h>

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define REPLACEMENT __attribute__((weak, used))

static struct allocator {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *old, size_t size);
	int (*posix_memalign)(void **memory, size_t alignment, size_t size);
} next;

// The first allocation comes before the second thread.
static const struct allocator *system_allocator(void)
{
	if (G_UNLIKELY(!next.malloc))
		next = (struct allocator){ dlsym(RTLD_NEXT, "malloc"), dlsym(RTLD_NEXT, "calloc"),
					   dlsym(RTLD_NEXT, "realloc"),
					   dlsym(RTLD_NEXT, "posix_memalign") };
	return &next;
}

// A size beyond all of the machine's memory comes from a damaged file. The library that asked for
// it is left to refuse that file.
static void on_failure(double size)
{
	struct sysinfo machine;
	sysinfo(&machine);
	if (size > 0 && size <= (double)machine.totalram * machine.mem_unit)
		scratch_end_out_of_memory();
}

static void *checked(void *memory, size_t count, size_t size)
{
	if (G_UNLIKELY(!memory))
		on_failure((double)count * (double)size);
	return memory;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
REPLACEMENT void *malloc(size_t size)
{
	return checked(system_allocator()->malloc(size), 1, size);
}

REPLACEMENT void *calloc(size_t count, size_t size)
{
	return checked(system_allocator()->calloc(count, size), count, size);
}

REPLACEMENT void *realloc(void *old, size_t size)
{
	return checked(system_allocator()->realloc(old, size), 1, size);
}

REPLACEMENT int posix_memalign(void **memory, size_t alignment, size_t size)
{
	int cause = system_allocator()->posix_memalign(memory, alignment, size);
	if (cause)
		on_failure((double)size);
	return cause;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif
