// The ways in which both readers cut a line.
#include "text.h"

bool take_words(struct span *text, const char *phrase)
{
	struct span rest = *text, wanted = span_of(phrase);
	if (rest.size && *rest.at != *phrase && !g_ascii_isspace(*rest.at))
		return false;
	for (struct span word; (word = span_take_word(&wanted)).size;) {
		if (!span_equal(word, span_take_word(&rest)))
			return false;
	}
	*text = rest;
	return true;
}

bool is_one_of(struct span word, const char *list)
{
	for (struct span rest = span_of(list); rest.size;) {
		if (span_equal(word, span_take_word(&rest)))
			return true;
	}
	return false;
}

int32_t id_of(struct span text)
{
	uint64_t id;
	return span_to_number(span_trim(text), 10, &id) && id <= INT32_MAX ? (int32_t)id : ANY;
}

int count_unclosed(struct span text, char open, char close)
{
	int depth = 0;
	for (size_t i = 0; i < text.size; i++)
		depth += (text.at[i] == open) - (text.at[i] == close);
	return depth;
}
