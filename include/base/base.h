// What every file needs: GLib, ids, errors and a few array helpers.
#pragma once

// The compiler warns of anything that came after the oldest GLib that we support.
#define GLIB_VERSION_MIN_REQUIRED GLIB_VERSION_2_68
#define GLIB_VERSION_MAX_ALLOWED GLIB_VERSION_MIN_REQUIRED

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// Ids index arrays; this one names nothing.
#define NO_ID UINT32_MAX

// Sets *error and returns false, so that a failure is one statement.
#define fail(error, ...) (g_set_error((error), error_domain(), 0, __VA_ARGS__), false)
// The same for a function that returns a pointer.
#define fail_null(error, ...) (g_set_error((error), error_domain(), 0, __VA_ARGS__), NULL)
GQuark error_domain(void);

// -1, 0 or 1, for sorting.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Runs with `item` pointing at each element of a GArray, which must not grow meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a declared name take none.
#define for_each_in(type, item, array)                                                             \
	for (type *item = (type *)(array)->data, *item##_end = item ? item + (array)->len : NULL;  \
	     item != item##_end; item++)
// Runs with `item` as each pointer of a GPtrArray, which must not be NULL, nor change meanwhile.
#define for_each_pointer(type, item, array)                                                        \
	for (type * item, **item##_at = (type **)(array)->pdata,                                   \
			  **item##_end = item##_at ? item##_at + (array)->len : NULL;              \
	     item##_at != item##_end && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

// With room for one, so that `data` is never NULL and may be added to.
#define array_of(type) g_array_sized_new(false, true, sizeof(type), 1)

// `count` ids, all NO_ID. The caller frees them.
uint32_t *ids_new(size_t count);
// The same with the ids 0, 1, 2 and so on.
uint32_t *ids_in_order(uint32_t count);

// A sum that would overflow stays at the end of the range, where profile_finish() refuses it.
static inline int64_t add_counts(int64_t a, int64_t b)
{
	int64_t sum;
	return G_UNLIKELY(__builtin_add_overflow(a, b, &sum)) ? a < 0 ? INT64_MIN : INT64_MAX : sum;
}

static inline void release_lock(pthread_mutex_t *const *held)
{
	pthread_mutex_unlock(*held);
}

// Holds a mutex to the end of the enclosing block.
#define hold_lock(mutex)                                                                           \
	pthread_mutex_t *const held_lock __attribute__((cleanup(release_lock))) = (mutex);         \
	pthread_mutex_lock(held_lock)

#define ALWAYS_INLINE __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

enum { CACHE_LINE = 64 };

// `count` zeroed items of `size` bytes, in cache lines that hold nothing else. Free with free().
void *cache_aligned_new(size_t count, size_t size);

// Starts fetching memory. GCC drops a function that does nothing but that, hence the empty asm.
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

// What follows the last slash, within `path`.
const char *base_name(const char *path);

// `size` bytes as lower-case hex digits. The caller frees them.
char *hex_digits(const void *bytes, size_t size);
