#include "base/span.h"

const char *span_find(struct span text, const char *needle)
{
	return text.size ? memmem(text.at, text.size, needle, strlen(needle)) : NULL;
}

static inline bool is_blank(char c)
{
	return (uint8_t)c <= ' ' && (c == ' ' || g_ascii_isspace(c));
}

static inline struct span trim_left(struct span text)
{
	while (text.size && is_blank(*text.at))
		text = span_skip(text, 1);
	return text;
}

struct span span_trim(struct span text)
{
	text = trim_left(text);
	while (text.size && is_blank(text.at[text.size - 1]))
		text.size--;
	return text;
}

char *span_dup(struct span text)
{
	return g_strndup(text.size ? text.at : "", text.size);
}

struct span span_take_word(struct span *text)
{
	*text = trim_left(*text);
	const char *start = text->at, *at = start, *end = span_end(*text);
	while (at < end && !is_blank(*at))
		at++;
	*text = span_between(at, end);
	return span_between(start, at);
}

bool span_take_line(struct span *text, struct span *line)
{
	if (!text->size)
		return false;
	const char *end = memchr(text->at, '\n', text->size);
	*line = end ? span_between(text->at, end) : *text;
	*text = span_skip(*text, line->size + (end != NULL));
	while (line->size && line->at[line->size - 1] == '\r')
		line->size--;
	return true;
}

bool span_to_number(struct span text, unsigned base, uint64_t *value)
{
	if (base == 16)
		span_take(&text, "0x");
	uint64_t sum = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned c = (uint8_t)text.at[i], letter = (c | 0x20) - 'a';
		unsigned digit = c - '0' < 10 ? c - '0' : letter < 6 ? letter + 10 : base;
		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return text.size > 0;
}

// The length of the harmless character that `text` starts with, or 0.
static size_t printable_length(struct span text)
{
	if (g_ascii_isprint(*text.at))
		return 1;
	gunichar c = g_utf8_get_char_validated(text.at, (gssize)text.size);
	bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
	if (c < 0xa0 || c > 0x10ffff || c == 0xfffe || c == 0xffff || reorders)
		return 0;
	return (size_t)(g_utf8_next_char(text.at) - text.at);
}

char *span_escape_unprintable(struct span text)
{
	GString *escaped = NULL;
	for (struct span rest = text; rest.size;) {
		size_t length = printable_length(rest);
		if (!length && !escaped)
			escaped = g_string_new_len(text.at, rest.at - text.at);
		if (!length)
			g_string_append_printf(escaped, "\\x%02x", (uint8_t)*rest.at);
		else if (escaped)
			g_string_append_len(escaped, rest.at, (gssize)length);
		rest = span_skip(rest, MAX(length, 1));
	}
	return escaped ? g_string_free(escaped, false) : NULL;
}

char *shell_word(const char *word)
{
	static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_";
	return !*word || word[strspn(word, plain)] ? g_shell_quote(word) : g_strdup(word);
}
