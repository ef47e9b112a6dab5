#include "text_parts.h"

#include "../common/labels.h"

unsigned put_wrapped(Writer *out, const char *text, unsigned width)
{
	for (unsigned lines = 1;; lines++) {
		// A word that is longer than a line is broken where the line ends.
		const char *end = past_columns(text, MIN(width, INT_MAX));
		if (end == text && *text)
			end = g_utf8_next_char(text);
		const char *blank = memrchr(text, ' ', (size_t)(end - text) + 1);
		end = *end && blank ? blank : end;
		put_format(out, "%.*s\n", SPAN_ARG(span_between(text, end)));
		text = end + (*end == ' ');
		if (!*text)
			return lines;
	}
}
