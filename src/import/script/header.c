// Splits the header of a sample. A command may hold any words, so the fields are read outwards from
// the time or the event, and the command is what remains at the front.
#include "lines.h"

enum {
	MOST_WORDS = 24, // before the time or the event
	// perf right-aligns its numbers in at least this many columns, and puts a blank behind
	// each.
	PERIOD_COLUMNS = 10,
	TIME_COLUMNS = 13,
};

// The first words of a line.
struct words {
	const char *start;
	struct span each[MOST_WORDS];
	unsigned count;
};

static struct span last_word(const struct words *words)
{
	return words->count ? words->each[words->count - 1] : span_of("");
}

// Where the last word ends, or the line starts.
static const char *words_end(const struct words *words)
{
	return words->count ? span_end(last_word(words)) : words->start;
}

// The columns that the last word takes, with its padding but without the blank between fields.
static size_t last_columns(const struct words *words)
{
	const char *from =
		words->count > 1 ? span_end(words->each[words->count - 2]) + 1 : words->start;
	return (size_t)(words_end(words) - from);
}

static bool consists_of(struct span word, const char *characters)
{
	for (size_t i = 0; i < word.size; i++) {
		if (!word.at[i] || !strchr(characters, word.at[i]))
			return false;
	}
	return word.size > 0;
}

static bool parse_id(struct span word, int32_t *id)
{
	uint64_t number = 0;
	bool known = span_to_number(word, 10, &number) && number <= INT32_MAX;
	*id = known ? (int32_t)number : ANY;
	return known || span_is(word, "-1");
}

static bool parse_thread(struct span word, int32_t *pid, int32_t *tid)
{
	const char *slash = memchr(word.at, '/', word.size);
	*pid = ANY;
	return slash ? parse_id(span_between(word.at, slash), pid) &&
			       parse_id(span_between(slash + 1, span_end(word)), tid)
		     : parse_id(word, tid);
}

static bool parse_cpu(struct span word, int32_t *cpu)
{
	// It has three digits, which tells it from the end of a command such as "worker [2]".
	return word.size >= strlen("[000]") && span_ends(word, "]") && span_take(&word, "[") &&
	       (parse_id((struct span){ word.at, word.size - 1 }, cpu) || span_is(word, "-01]"));
}

// The letters say whether the sample fell in the kernel, user space, a hypervisor or a guest.
static bool is_misc(struct span word)
{
	return word.size <= 2 && consists_of(word, "KUHGgMESp");
}

static bool parse_time(struct span word, uint64_t *time)
{
	const char *dot = span_ends(word, ":") ? memchr(word.at, '.', word.size) : NULL;
	uint64_t seconds, fraction;
	if (!dot)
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

static bool is_event(struct span word)
{
	return word.size > 1 && span_ends(word, ":");
}

static void set_event(struct script_header *header, struct span word)
{
	header->fields |= FIELD_EVENT;
	header->event = (struct span){ word.at, word.size - 1 };
}

// Reads the period and the event that follow a time. Each is optional on every line, as perf
// prints no period for a tracepoint among other events.
static void take_fields_after_time(struct script_header *header)
{
	struct span rest = header->rest, word = span_take_word(&rest);
	uint64_t period;
	if (span_to_number(word, 10, &period)) {
		struct span after = rest, next = span_take_word(&after);
		// With no event behind it, the number may be the address of the frame.
		bool is_period =
			is_event(next) ||
			(!script_is_aligned_address(header->rest.at, word) &&
			 (!next.size || span_end(word) - header->rest.at > PERIOD_COLUMNS ||
			  is_number(next, 16)));
		if (!is_period)
			return;
		header->fields |= FIELD_PERIOD;
		header->period = period;
		header->rest = rest;
		word = next;
		rest = after;
	}
	if (is_event(word)) {
		set_event(header, word);
		header->rest = rest;
	}
}

// Whether a word that reads as a time is part of a command such as "1.5: z". `rest` is what follows
// it. Times with fewer digits than perf prints are taken, but only if a header can go on that way.
static bool is_time_within_command(const struct words *words, struct span word, struct span rest)
{
	const char *front = words->count ? words->each[0].at : word.at;
	bool is_as_printed = word.size >= strlen("0.000000:");
	if (is_as_printed || span_end(word) - front > LONGEST_COMMAND)
		return false;
	// Without call chains, perf right-aligns the command in one column more than it can take.
	if (front > words->start && span_end(word) - words->start == LONGEST_COMMAND + 1)
		return true;
	uint64_t number;
	struct span ahead = rest;
	for (unsigned i = 0; i < MOST_WORDS && ahead.size; i++) {
		if (parse_time(span_take_word(&ahead), &number))
			return true;
	}
	const char *gap = rest.at;
	struct span next = span_take_word(&rest);
	if (span_to_number(next, 10, &number) && !script_is_aligned_address(gap, next)) {
		gap = rest.at;
		next = span_take_word(&rest);
	}
	return next.size && !is_event(next) && !span_starts(next, "PERF_RECORD_") &&
	       !span_is(next, "DEFERRED") && !script_is_aligned_address(gap, next);
}

// Collects the words before the time, and reads the fields from there on. False if there is none.
static bool split_at_time(struct span line, struct words *words, struct script_header *header)
{
	for (struct span word; words->count < MOST_WORDS && (word = span_take_word(&line)).size;) {
		uint64_t time;
		if (parse_time(word, &time) && !is_time_within_command(words, word, line)) {
			header->fields |= FIELD_TIME;
			header->time = time;
			header->rest = line;
			take_fields_after_time(header);
			return true;
		}
		words->each[words->count++] = word;
	}
	return false;
}

// A data address that starts its line has no blank before its columns. A command stands in the
// same columns, and "dd" is a command. So is "123" if `rest` goes on with a field of the header.
static bool is_leading_address(const struct words *words, struct span word, struct span rest)
{
	if (words->count || !fills_address_columns(words->start, word))
		return false;
	struct span next = span_take_word(&rest);
	int32_t pid, id;
	bool field_follows = next.size && span_end(next) - span_end(word) != ADDRESS_COLUMNS &&
			     !script_is_aligned_address(span_end(word), next) &&
			     (parse_thread(next, &pid, &id) || parse_cpu(next, &id) ||
			      is_misc(next) || (is_event(next) && script_cut_trailers(next).size));
	return word.size > LONGEST_COMMAND || (g_ascii_isdigit(*word.at) && !field_follows);
}

// Whether a word that ends in a colon is part of a command such as "tmux: server". `rest` is what
// follows it.
static bool is_within_command(const struct words *words, struct span word, struct span rest)
{
	const char *front = words->count ? words->each[0].at : word.at, *gap = rest.at;
	struct span next = span_take_word(&rest);
	return span_end(word) - front < LONGEST_COMMAND && !memchr(word.at, ':', word.size - 1) &&
	       !consists_of(last_word(words), "0123456789/[]") && next.size &&
	       !script_is_aligned_address(gap, next);
}

// Collects the words before the event or, if there is none, before the first address.
static void split_at_event(struct span line, struct words *words, struct script_header *header)
{
	struct span rest = line;
	words->count = 0;
	for (struct span word; words->count < MOST_WORDS && (word = span_take_word(&rest)).size;) {
		// The labels of trailers, such as "insn:", end in a colon too.
		if (is_event(word) && !script_cut_trailers(word).size)
			break;
		if (is_event(word) && !is_within_command(words, word, rest)) {
			set_event(header, word);
			header->rest = span_between(span_end(word), span_end(line));
			return;
		}
		if (script_is_aligned_address(words_end(words), word) ||
		    is_leading_address(words, word, rest))
			break;
		words->each[words->count++] = word;
	}
	header->rest = span_between(words_end(words), span_end(line));
}

// Without a time between them, only their columns or their order tell a period from a thread id.
static void take_last_period(struct words *words, unsigned expected, struct script_header *header)
{
	uint64_t period;
	if (!span_to_number(last_word(words), 10, &period))
		return;
	bool is_period = last_columns(words) >= PERIOD_COLUMNS;
	words->count--;
	struct span before = last_word(words);
	int32_t pid, id;
	if (!is_period && expected & FIELD_PERIOD)
		is_period = parse_cpu(before, &id) ||
			    (before.size > 2 && parse_thread(before, &pid, &id));
	if (is_period) {
		header->fields |= FIELD_PERIOD;
		header->period = period;
	} else {
		words->count++;
	}
}

// The field `tod` is two words, such as "2024-05-01 12:30:00.123456".
static void skip_time_of_day(struct words *words)
{
	struct span time = last_word(words);
	if (words->count >= 2 && time.size > strlen("00:00:00") && time.at[2] == ':' &&
	    consists_of(time, "0123456789:.") &&
	    consists_of(words->each[words->count - 2], "0123456789-"))
		words->count -= 2;
}

// Whether the last word is a small number without a thread id's padding, though the time behind it
// still has its own. It is then the end of a command such as "worker 2".
static bool lacks_thread_padding(const struct words *words, struct span line)
{
	enum { MOST_DIGITS = 2 };
	struct span behind = span_between(words_end(words), span_end(line)), rest = behind;
	struct span next = span_take_word(&rest);
	return words->count > 1 && last_columns(words) <= MOST_DIGITS &&
	       span_starts(behind, "  ") && span_ends(next, ":") &&
	       span_end(next) - behind.at == 1 + TIME_COLUMNS;
}

void script_split_header(struct span line, unsigned expected, struct script_header *header)
{
	*header = (struct script_header){
		.event = span_of(UNKNOWN_EVENT), .pid = ANY, .tid = ANY, .cpu = ANY, .period = 1
	};
	struct words words = { .start = line.at };
	if (!(expected & FIELD_TIME) || !split_at_time(line, &words, header)) {
		split_at_event(line, &words, header);
		take_last_period(&words, expected, header);
	}
	skip_time_of_day(&words);
	if (expected & FIELD_MISC && is_misc(last_word(&words))) {
		header->fields |= FIELD_MISC;
		words.count--;
	}
	if (parse_cpu(last_word(&words), &header->cpu)) {
		header->fields |= FIELD_CPU;
		words.count--;
	}
	int32_t pid, tid;
	if (expected & FIELD_THREAD && parse_thread(last_word(&words), &pid, &tid) &&
	    !lacks_thread_padding(&words, line)) {
		header->fields |= FIELD_THREAD;
		header->pid = pid;
		header->tid = tid;
		words.count--;
	}
	header->command = span_trim(span_between(line.at, words_end(&words)));
	header->fields |= header->command.size ? FIELD_COMMAND : 0;
}
