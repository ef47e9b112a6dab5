#include "packed_sections.h"

#include "../common/dwarf_numbers.h"

#include <libdeflate.h>
#include <zstd.h>

// ELF's ELFCOMPRESS_ numbers, of which older headers lack the second.
enum { PACKED_BY_ZLIB = 1, PACKED_BY_ZSTD = 2 };
// zlib can do no better than this, and real DWARF comes nowhere near it with zstd.
enum { HIGHEST_RATIO = 1032 };

// libdeflate takes less than half of the time that zlib does.
static bool inflate_whole(struct cursor packed, char *bytes, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		g_error("out of memory");
	enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, packed.at, cursor_left(&packed), bytes, size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

static GBytes *unpack(uint32_t method, struct cursor packed, uint64_t size)
{
	size_t stored = cursor_left(&packed);
	if (!size || size / HIGHEST_RATIO > stored || size >= G_MAXSSIZE)
		return g_bytes_new(NULL, 0);
	// The NUL behind the bytes ends a last string that has none of its own.
	char *bytes = g_malloc(size + 1);
	bytes[size] = '\0';
	bool whole = method == PACKED_BY_ZSTD
			     ? ZSTD_decompress(bytes, size, packed.at, stored) == size
			     : method == PACKED_BY_ZLIB && inflate_whole(packed, bytes, size);
	return g_bytes_new_take(bytes, whole ? size : 0);
}

// The header has three words: the method, the size and the alignment.
GBytes *section_unpack(struct cursor stored, size_t word_size)
{
	struct cursor first = cursor_take(&stored, word_size, 1);
	uint64_t size = cursor_word(&stored, word_size);
	return unpack(cursor_u32(&first), cursor_ahead(stored, word_size), size);
}

// The header is "ZLIB" and a big-endian size.
GBytes *section_unpack_gnu(struct cursor stored)
{
	cursor_skip(&stored, strlen("ZLIB"));
	stored.swapped = G_BYTE_ORDER != G_BIG_ENDIAN;
	uint64_t size = cursor_u64(&stored);
	return unpack(PACKED_BY_ZLIB, stored, size);
}
