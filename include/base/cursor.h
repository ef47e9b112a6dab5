// The bounded reader of all binary input. Past the end it yields zeros and sets `overrun`, so a
// parser reads a whole record and checks once. The cursor then stays at the read that failed, and
// cursor_offset() tells an error message where that was.
#pragma once

#include "base/span.h"

struct cursor {
	const uint8_t *at, *end;
	bool swapped; // the data's byte order is not this machine's
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swapped)
{
	const uint8_t *start = size ? data : (const uint8_t *)"";
	return (struct cursor){ start, start + size, swapped, false };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

// Returns how far `in` is from the start of `whole`, the cursor that it was copied or taken from.
static inline size_t cursor_offset(const struct cursor *in, const struct cursor *whole)
{
	return (size_t)(in->at - whole->at);
}

// Steps over `count` items of `size` bytes and returns a cursor over them, empty on an overrun.
static inline struct cursor cursor_take(struct cursor *in, uint64_t count, size_t size)
{
	struct cursor part = *in;
	uint64_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > cursor_left(in)) {
		in->end = in->at;
		in->overrun = true;
		return *in;
	}
	in->at += bytes;
	part.end = in->at;
	return part;
}

static inline void cursor_skip(struct cursor *in, uint64_t bytes)
{
	cursor_take(in, bytes, 1);
}

// Returns a copy of the cursor, `offset` bytes further on.
static inline struct cursor cursor_ahead(struct cursor in, uint64_t offset)
{
	cursor_skip(&in, offset);
	return in;
}

#define CURSOR_READER(bits)                                                                        \
	static inline uint##bits##_t cursor_u##bits(struct cursor *in)                             \
	{                                                                                          \
		uint##bits##_t value = 0;                                                          \
		if (G_LIKELY(cursor_left(in) >= sizeof value))                                     \
			memcpy(&value, in->at, sizeof value);                                      \
		cursor_skip(in, sizeof value);                                                     \
		return in->swapped ? __builtin_bswap##bits(value) : value;                         \
	}
CURSOR_READER(16)
CURSOR_READER(32)
CURSOR_READER(64)

// Returns what remains, up to the first NUL.
static inline struct span cursor_text(struct cursor in)
{
	const char *text = (const char *)in.at;
	return (struct span){ text, strnlen(text, cursor_left(&in)) };
}
