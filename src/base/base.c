#include "base/base.h"

GQuark error_domain(void)
{
	return g_quark_from_static_string("opreport-like");
}

uint32_t *ids_new(size_t count)
{
	uint32_t *ids = g_new(uint32_t, MAX(count, 1)); // GLib gives NULL for no elements.
	memset(ids, 0xff, count * sizeof *ids);
	return ids;
}

uint32_t *ids_in_order(uint32_t count)
{
	uint32_t *ids = g_new(uint32_t, MAX(count, 1));
	for (uint32_t id = 0; id < count; id++)
		ids[id] = id;
	return ids;
}

void *cache_aligned_new(size_t count, size_t size)
{
	size_t bytes;
	void *memory;
	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(bytes, -bytes % CACHE_LINE, &bytes) ||
	    posix_memalign(&memory, CACHE_LINE, bytes))
		g_error("out of memory");
	return memset(memory, 0, bytes);
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

char *hex_digits(const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *in = bytes;
	char *text = g_malloc0(2 * size + 1);
	for (size_t i = 0; i < size; i++) {
		text[2 * i] = digits[in[i] >> 4];
		text[2 * i + 1] = digits[in[i] & 15];
	}
	return text;
}
