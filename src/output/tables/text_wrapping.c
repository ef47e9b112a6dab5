#include "text_parts.h"

#include "../common/labels.h"

unsigned put_wrapped(Writer *out, const char *text, unsigned width)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);
	unsigned lines = 1;
	long column = 0;
	for (char **word = words; *word; word++) {
		long size = g_utf8_strlen(*word, -1);
		if (word != words && column + 1 + size > width) {
			put_char(out, '\n');
			lines++;
			column = 0;
		} else if (word != words) {
			put_char(out, ' ');
			column++;
		}
		put_text(out, *word);
		// The terminal itself breaks a word that is longer than a line.
		for (column += size; column > MAX(width, 1); column -= MAX(width, 1))
			lines++;
	}
	put_char(out, '\n');
	return lines;
}
