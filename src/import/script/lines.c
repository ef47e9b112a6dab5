#include "lines.h"

enum { MOST_COMMAND_WORDS = 16 };

static bool parse_id(struct span word, int32_t *id)
{
	uint64_t number = 0;
	bool known = span_to_number(word, 10, &number) && number <= INT32_MAX;
	*id = known ? (int32_t)number : ANY;
	return known || span_is(word, "-1");
}

static bool parse_thread(struct span word, struct script_header *header)
{
	const char *slash = memchr(word.at, '/', word.size);
	header->pid = ANY;
	return slash ? parse_id(span_between(word.at, slash), &header->pid) &&
			       parse_id(span_between(slash + 1, span_end(word)), &header->tid)
		     : parse_id(word, &header->tid);
}

static bool parse_time(struct span word, uint64_t *time)
{
	const char *dot = memchr(word.at, '.', word.size);
	uint64_t seconds, fraction;
	if (!dot || !span_ends(word, ":"))
		return false;
	struct span digits = span_between(dot + 1, span_end(word) - 1);
	if (digits.size > 9 || !span_to_number(span_between(word.at, dot), 10, &seconds) ||
	    !span_to_number(digits, 10, &fraction))
		return false;
	for (size_t i = digits.size; i < 9; i++)
		fraction *= 10;
	*time = seconds * 1000000000 + fraction;
	return true;
}

// What follows the thread id.
static bool parse_fields(struct span rest, bool period_needs_time, struct script_header *header)
{
	struct span before = rest, word = span_take_word(&rest);
#define NEXT() (before = rest, word = span_take_word(&rest))
	header->cpu = ANY;
	if (span_ends(word, "]") && span_take(&word, "[")) {
		if (!parse_id((struct span){ word.at, word.size - 1 }, &header->cpu))
			return false;
		NEXT();
	}
	if ((header->has_time = parse_time(word, &header->time)))
		NEXT();
	header->period = 1;
	struct span after_time = before;
	bool has_period = (header->has_time || header->cpu != ANY || !period_needs_time) &&
			  span_to_number(word, 10, &header->period);
	if (has_period)
		NEXT();
#undef NEXT
	uint64_t time;
	bool has_event = word.size > 1 && span_ends(word, ":") && !parse_time(word, &time);
	header->event =
		has_event ? (struct span){ word.at, word.size - 1 } : span_of(UNKNOWN_EVENT);
	// With no event between them, a number that something follows is the frame's address.
	uint64_t address;
	if (!has_event && has_period && word.size && !span_to_number(word, 16, &address)) {
		header->period = 1;
		before = after_time;
	}
	header->rest = span_trim(has_event ? rest : before);
	return has_event || header->has_time;
}

bool script_parse_header(struct span line, struct script_header *header)
{
	// A command may end in a number, so two numbers before an event are read as a thread and a
	// period only if nothing else fits.
	for (int period_needs_time = 1; period_needs_time >= 0; period_needs_time--) {
		struct span rest = line, word = span_take_word(&rest);
		for (int i = 0; i < MOST_COMMAND_WORDS && word.size; i++) {
			const char *command_end = span_end(word);
			word = span_take_word(&rest);
			if (parse_thread(word, header) &&
			    parse_fields(rest, period_needs_time, header)) {
				header->command = span_trim(span_between(line.at, command_end));
				return true;
			}
		}
	}
	return false;
}

// Names hold spaces and parentheses, so the image is found from the right.
static void cut_image(struct span *text, struct script_frame *frame)
{
	if (!span_ends(*text, ")"))
		return;
	int depth = 0;
	for (const char *at = span_end(*text); at-- > text->at;) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at == text->at || g_ascii_isspace(at[-1])) {
			frame->image = span_between(at + 1, span_end(*text) - 1);
			frame->has_image = true;
			*text = span_trim(span_between(text->at, at));
		}
		return;
	}
}

bool script_parse_frame(struct span line, struct script_frame *frame)
{
	*frame = (struct script_frame){ .image = span_of("") };
	if (!span_to_number(span_take_word(&line), 16, &frame->address))
		return false;
	line = span_trim(line);
	cut_image(&line, frame);
	uint64_t offset;
	const char *plus = line.size ? memrchr(line.at, '+', line.size) : NULL;
	if (plus && span_starts(span_between(plus, span_end(line)), "+0x") &&
	    span_to_number(span_between(plus + 1, span_end(line)), 16, &offset))
		line = span_between(line.at, plus);
	frame->symbol = line;
	return true;
}
