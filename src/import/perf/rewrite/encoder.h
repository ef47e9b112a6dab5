// Writes numbers in the byte order of a recording, as a cursor reads them.
#pragma once

#include "../format/abi.h"
#include "base/writer.h"

struct encoder {
	Writer *out;
	bool swapped;
};

#define ENCODER_WRITER(bits)                                                                       \
	static inline void put_u##bits(struct encoder to, uint##bits##_t value)                    \
	{                                                                                          \
		value = to.swapped ? __builtin_bswap##bits(value) : value;                         \
		put_bytes(to.out, &value, sizeof value);                                           \
	}
ENCODER_WRITER(16)
ENCODER_WRITER(32)
ENCODER_WRITER(64)

// A text takes this many bytes with the zeros that end it.
static inline size_t padded_size(size_t length)
{
	return length + sizeof(uint64_t) - length % sizeof(uint64_t);
}

static inline void put_padded(struct encoder to, const char *text)
{
	put_text(to.out, text);
	put_repeated(to.out, 0, padded_size(strlen(text)) - strlen(text));
}

static inline void put_record_header(struct encoder to, uint32_t type, uint16_t misc,
				     size_t body_size)
{
	put_u32(to, type);
	put_u16(to, misc);
	put_u16(to, (uint16_t)(RECORD_HEADER_SIZE + body_size));
}
