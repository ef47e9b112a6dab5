#include "packed_sections.h"

#include "dwarf_numbers.h"

#include <zlib.h>
#include <zstd.h>

// ELF's ELFCOMPRESS_ numbers, of which older headers lack the second.
enum { PACKED_BY_ZLIB = 1, PACKED_BY_ZSTD = 2 };
// zlib can do no better than this, and real DWARF comes nowhere near it with zstd.
enum { HIGHEST_RATIO = 1032 };

static GBytes *unpack(uint32_t method, struct cursor packed, uint64_t size)
{
	size_t stored = cursor_left(&packed);
	if (!size || size / HIGHEST_RATIO > stored || size >= G_MAXSSIZE)
		return g_bytes_new(NULL, 0);
	// The NUL behind the bytes ends a last string that has none of its own.
	char *bytes = g_malloc(size + 1);
	bytes[size] = '\0';
	uLongf made = size;
	bool whole =
		method == PACKED_BY_ZSTD
			? ZSTD_decompress(bytes, size, packed.at, stored) == size
			: method == PACKED_BY_ZLIB &&
				  uncompress((Bytef *)bytes, &made, packed.at, stored) == Z_OK &&
				  made == size;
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
