// Borrowed pieces of text that need not end in NUL, and the few ways in which parsers cut them.
#pragma once

#include "base/base.h"

struct span {
	const char *at;
	size_t size;
};

// For printf's "%.*s".
#define SPAN_ARG(span) (int)(span).size, (span).at

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, (size_t)(end - start) };
}

static inline struct span span_of_bytes(GBytes *bytes)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size);
	return (struct span){ data ? data : "", size };
}

static inline const char *span_end(struct span text)
{
	return text.at + text.size;
}

static inline struct span span_skip(struct span text, size_t count)
{
	return (struct span){ text.at + count, text.size - count };
}

static inline bool span_starts(struct span text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

static inline bool span_ends(struct span text, const char *suffix)
{
	size_t size = strlen(suffix);
	return text.size >= size && !memcmp(span_end(text) - size, suffix, size);
}

static inline bool span_is(struct span text, const char *other)
{
	return text.size == strlen(other) && span_starts(text, other);
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.at, b.at, a.size));
}

// Where `needle` first occurs, or NULL.
const char *span_find(struct span text, const char *needle);

// The text up to the first needle, or all of it.
static inline struct span span_before(struct span text, const char *needle)
{
	return span_between(text.at, span_find(text, needle) ?: span_end(text));
}
struct span span_trim(struct span text);
char *span_dup(struct span text);

// These take something off the front of *text.
static inline bool span_take(struct span *text, const char *prefix)
{
	if (!span_starts(*text, prefix))
		return false;
	*text = span_skip(*text, strlen(prefix));
	return true;
}

struct span span_take_word(struct span *text);             // skips blanks first; empty at the end
bool span_take_line(struct span *text, struct span *line); // ends at LF or CR LF

// The whole span as a number that fits 64 bits. Hex digits may follow "0x".
bool span_to_number(struct span text, unsigned base, uint64_t *value);

// A word as a shell needs it: in quotes unless it is plain. The caller frees it.
char *shell_word(const char *word);

// Valid UTF-8 that moves no cursor: control characters, direction overrides and stray bytes
// become \xNN. Returns NULL if `text` is so already, else a string that the caller frees.
char *span_escape_unprintable(struct span text);
