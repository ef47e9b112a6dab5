#include "text_parts.h"

#include "../common/labels.h"

unsigned put_wrapped(Writer *out, const char *text, unsigned width)
{
	for (unsigned lines = 1;; lines++) {
		// A word that is longer than a line is broken where the line ends.
		const char *end = text, *blank = NULL;
		for (long used = 0; *end; end = g_utf8_find_next_char(end, NULL)) {
			g_autofree char *character =
				span_dup(span_between(end, g_utf8_find_next_char(end, NULL)));
			blank = *end == ' ' ? end : blank;
			if ((used += text_width(character)) > width && end > text)
				break;
		}
		end = *end && blank ? blank : end;
		put_format(out, "%.*s\n", SPAN_ARG(span_between(text, end)));
		text = end + (*end == ' ');
		if (!*text)
			return lines;
	}
}
