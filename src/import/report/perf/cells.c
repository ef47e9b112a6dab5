#include "cells.h"

#include "model/names.h"

bool take_share(struct span *text, share *value)
{
	size_t at = 0, decimals = 0;
	share number = 0;
	for (; at < text->size && at < strlen("1000") && g_ascii_isdigit(text->at[at]); at++)
		number = 10 * number + text->at[at] - '0';
	if (!at || at == text->size || (text->at[at] != '.' && text->at[at] != ','))
		return false;
	for (at++; at < text->size && decimals < 2 && g_ascii_isdigit(text->at[at]);
	     at++, decimals++)
		number = 10 * number + text->at[at] - '0';
	if (!decimals || at == text->size || text->at[at] != '%')
		return false;
	*value = number * PERCENT / (decimals == 1 ? 10 : 100);
	*text = span_skip(*text, at + 1);
	return true;
}

bool starts_with_share(struct span text)
{
	share value;
	return take_share(&text, &value);
}

struct span without_fold_mark(struct span text)
{
	span_take(&text, "- ");
	return span_trim(text);
}

bool is_share(struct span word, share *value)
{
	return take_share(&word, value) && !word.size;
}

const char *find_mode(struct span text)
{
	const char *end = span_end(text);
	for (const char *at = text.at; at < end && (at = memchr(at, '[', (size_t)(end - at)));
	     at++) {
		if (end - at >= MODE_SIZE && at[2] == ']' && at[1] && strchr(".kguH", at[1]) &&
		    (at == text.at || at[-1] == ' ') &&
		    (at + MODE_SIZE == end || at[MODE_SIZE] == ' '))
			return at;
	}
	return NULL;
}

bool is_address(struct span name)
{
	enum { NARROW = 8, WIDE = 16 };
	uint64_t address;
	return name.size && g_ascii_isxdigit(*name.at) &&
	       (g_ascii_isdigit(*name.at) || name.size == WIDE ||
		(name.size == NARROW && g_ascii_isdigit(name.at[NARROW - 1]))) &&
	       span_to_number(name, 16, &address);
}

bool is_image_name(struct span name)
{
	return name.size &&
	       (*name.at == '[' || *name.at == '/' || image_kind_of(name) != IS_PROGRAM);
}

struct span cell_before(struct span text, const char *marker)
{
	return span_trim(span_before(text, marker));
}

struct span take_last_word(struct span *text)
{
	*text = span_trim(*text);
	const char *blank = text->size ? memrchr(text->at, ' ', text->size) : NULL;
	struct span word = span_between(blank ? blank + 1 : text->at, span_end(*text));
	*text = span_trim(span_between(text->at, word.at));
	return word;
}

bool is_identifier(struct span word)
{
	for (size_t i = 0; i < word.size; i++) {
		if (!g_ascii_isalnum(word.at[i]) && word.at[i] != '_' && word.at[i] != '.')
			return false;
	}
	return word.size > 0;
}

struct span bare_name(struct span text)
{
	static const char *const ends[] = { " ",   "(inlined)", "<-",  "<=", "<<<",
					    "// ", "# ",        "/* ", "- ", "←" };
	text = span_trim(text);
	for (struct span rest = text; rest.size;) {
		const char *blank = memchr(rest.at, ' ', rest.size);
		rest = span_between(blank ? blank + 1 : span_end(text), span_end(text));
		for (size_t i = 0;
		     rest.size && !g_ascii_isalnum(*rest.at) && i < G_N_ELEMENTS(ends); i++) {
			if (span_starts(rest, ends[i]))
				return span_between(text.at, blank);
		}
	}
	return text;
}

bool name_is_unfinished(struct span name)
{
	int depth = count_unclosed(name, '(', ')') + count_unclosed(name, '<', '>');
	return !name.size || span_ends(name, ",") || (depth > 0 && !span_find(name, "operator"));
}

struct span take_cell(struct span *text)
{
	*text = span_trim(*text);
	struct span cell = cell_before(*text, "  "), rest = span_skip(*text, cell.size);
	uint64_t pid;
	if (span_ends(cell, ":") && span_to_number(span_take_word(&rest), 10, &pid))
		cell = span_between(cell.at, rest.at);
	*text = span_skip(*text, cell.size);
	return cell;
}

unsigned count_cells(struct span text)
{
	unsigned count = 0;
	while (take_cell(&text).size)
		count++;
	return count;
}

struct span take_last_image(struct span *text)
{
	struct span image = take_last_word(text);
	int more = span_is(image, "(deleted)") ? 1 : span_ends(*text, "[JIT] tid") ? 2 : 0;
	while (more--)
		image = span_between(take_last_word(text).at, span_end(image));
	return image;
}
