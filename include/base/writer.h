// Buffered output. The first failure is kept in `failure` and all later output is dropped, so
// formatters never check.
#pragma once

#include "base/span.h"

typedef struct {
	int fd;      // or -1 to keep everything in `data`
	int failure; // an errno value, or 0
	char *data;
	size_t used, size;
	// If set, the first flush asks it for `fd`, and shows it what is about to be written.
	int (*choose_fd)(void *chooser, struct span first_output);
	void *chooser;
} Writer;

Writer *writer_new(int fd);
void writer_free(Writer *out); // without flushing
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

void writer_flush(Writer *out);
void writer_make_room(Writer *out, size_t size);

static inline void put_bytes(Writer *out, const void *bytes, size_t size)
{
	if (G_UNLIKELY(size > out->size - out->used))
		writer_make_room(out, size);
	memcpy(out->data + out->used, bytes, size);
	out->used += size;
}

// The same for many bytes, which go to a file without being copied.
void put_large(Writer *out, const void *bytes, size_t size);

static inline void put_text(Writer *out, const char *text)
{
	put_bytes(out, text, strlen(text));
}

static inline void put_char(Writer *out, char c)
{
	put_bytes(out, &c, 1);
}

static inline void put_repeated(Writer *out, char c, size_t count)
{
	// A fixed number takes a store or two, and no call.
	enum { FEW = 16 };
	if (G_UNLIKELY(MAX(count, FEW) > out->size - out->used))
		writer_make_room(out, MAX(count, FEW));
	if (count <= FEW)
		memset(out->data + out->used, c, FEW);
	else
		memset(out->data + out->used, c, count);
	out->used += count;
}

enum { MOST_DIGITS = 24 };
// A number as text, which lies at the end of `room`.
struct span decimal_digits(char room[MOST_DIGITS], int64_t number);

// Both return the number of bytes written.
size_t put_number(Writer *out, int64_t number);
size_t put_format(Writer *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
// In small letters, and with zeros in front up to that many digits, which are at most 16.
void put_hex(Writer *out, uint64_t number, unsigned least_digits);
// As put_format, with each argument escaped for XML and HTML.
void put_markup(Writer *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
