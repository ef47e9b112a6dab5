// The ways in which DWARF and Go's tables write numbers, as reads from a cursor.
#pragma once

#include "base/cursor.h"

static inline uint8_t cursor_byte(struct cursor *in)
{
	uint8_t value = cursor_left(in) ? *in->at : 0;
	cursor_skip(in, 1);
	return value;
}

// Reads a number of 8 bytes if `size` is 8, and otherwise one of 4.
static inline uint64_t cursor_word(struct cursor *in, size_t size)
{
	return size == 8 ? cursor_u64(in) : cursor_u32(in);
}

// Each byte holds seven bits, lowest first, and says in its top bit whether another follows.
static inline uint64_t cursor_uleb128(struct cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_byte(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

// The highest of those bits is the sign.
static inline int64_t cursor_sleb128(struct cursor *in)
{
	const uint8_t *start = in->at;
	uint64_t value = cursor_uleb128(in);
	size_t bits = 7 * (size_t)(in->at - start);
	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

// Steps over something that starts with its own length, and returns what follows that length.
// The length's form also tells whether offsets within it have 4 bytes or 8.
static inline struct cursor cursor_take_dwarf_unit(struct cursor *in, size_t *offset_size)
{
	uint32_t length = cursor_u32(in);
	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_take(in, length == UINT32_MAX ? cursor_u64(in) : length, 1);
}
