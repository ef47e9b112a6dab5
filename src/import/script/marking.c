#include "marking.h"

static struct mark mark_of(const struct script_header *header, enum mark_kind kind)
{
	const unsigned needed = FIELD_TIME | FIELD_THREAD;
	return (struct mark){
		header->time, 0,
		header->pid,  header->tid,
		header->cpu,  .kind = (header->fields & needed) == needed ? kind : NO_MARK
	};
}

// Whether the modifiers that end an event's name, as in "cpu-clock:u", leave some code out.
static bool is_partial(struct span event)
{
	bool user = false, kernel = false;
	for (const char *at = span_end(event); at-- > event.at;) {
		if (!g_ascii_isalpha(*at))
			return (*at == ':' || *at == '/') && user != kernel;
		user |= *at == 'u';
		kernel |= *at == 'k';
	}
	return false;
}

struct mark script_mark_of_sample(const struct script_header *header)
{
	struct mark mark = mark_of(header, mark_kind_of_event(header->event));
	// A period of cycles passes for nanoseconds, as it only limits what a tick may claim.
	mark.period = header->fields & FIELD_PERIOD ? header->period : 0;
	mark.is_partial = kind_in(mark.kind, CLOCK_TICKS) && is_partial(header->event);
	if (mark.kind == MARK_WAITED && !mark.period)
		mark.kind = NO_MARK;
	return mark;
}

// Takes the digits at the front. ANY if they are no id.
static int32_t take_id(struct span *text)
{
	struct span digits = { text->at, 0 };
	while (digits.size < text->size && g_ascii_isdigit(text->at[digits.size]))
		digits.size++;
	*text = span_skip(*text, digits.size);
	uint64_t id;
	return span_to_number(digits, 10, &id) && id <= INT32_MAX ? (int32_t)id : ANY;
}

// Reads "PID:TID" or "PID/TID". The pid stays unknown where the samples have none.
static void take_thread(struct span ids, struct script_header *header)
{
	int32_t pid = take_id(&ids);
	header->pid = header->pid == ANY ? ANY : pid;
	header->tid = span_take(&ids, ":") || span_take(&ids, "/") ? take_id(&ids) : ANY;
}

struct mark script_mark_of_record(struct span line, struct script_header *header)
{
	struct span rest = header->fields & FIELD_EVENT ? header->event : header->rest;
	rest = span_trim(
		span_between(header->fields & FIELD_TIME ? rest.at : line.at, span_end(line)));
	span_take(&rest, "PERF_RECORD_");
	if (span_take(&rest, "SWITCH")) {
		bool is_system_wide = span_take(&rest, "_CPU_WIDE");
		struct span way = span_take_word(&rest);
		struct mark mark = mark_of(header, span_is(way, "OUT")  ? MARK_LEFT
						   : span_is(way, "IN") ? MARK_RESUMED
									: NO_MARK);
		mark.is_preempted = span_find(rest, "preempt");
		mark.is_system_wide = is_system_wide;
		return mark;
	}
	// perf makes up records with a time of 0 for what was there before.
	if (span_take(&rest, "COMM exec: "))
		return mark_of(header, header->time ? MARK_EXEC : NO_MARK);
	const char *colon = memrchr(rest.at, ':', rest.size);
	if (!header->time && span_take(&rest, "COMM: ") && colon >= rest.at) {
		if (header->fields & FIELD_COMMAND)
			header->command = span_between(rest.at, colon);
		take_thread(span_between(colon + 1, span_end(rest)), header);
		return mark_of(header, MARK_LISTED);
	}
	bool is_born = span_take(&rest, "FORK(");
	if (!header->time || !(is_born || span_take(&rest, "EXIT(")))
		return mark_of(header, NO_MARK);
	take_thread(rest, header);
	return mark_of(header, is_born ? MARK_BORN : MARK_EXITING);
}

// The kernel's text is "... prev_state=S ==> next_comm=app next_pid=7 next_prio=120", and that of
// libtraceevent's plugin "... S ==> app:7 [120]".
struct script_switch script_switch_of(const struct script_header *header)
{
	struct script_switch found = { .next = ANY };
	const char *arrow = span_find(header->rest, " ==> ");
	if (!arrow)
		return found;
	const char *state = arrow;
	while (state > header->rest.at && state[-1] != ' ' && state[-1] != '=')
		state--;
	found.is_preempted = *state == 'R';
	found.is_last = *state == 'X' || *state == 'Z' || *state == 'x';
	struct span rest = span_between(arrow, span_end(header->rest));
	bool has_keys = span_starts(rest, " ==> next_comm=");
	const char *before = has_keys ? " next_pid=" : ":",
		   *after = has_keys ? " next_prio=" : " [";
	for (const char *at; found.next == ANY && (at = span_find(rest, before));) {
		rest = span_between(at + strlen(before), span_end(rest));
		int32_t id = take_id(&rest);
		found.next = span_starts(rest, after) ? id : ANY;
	}
	return found;
}
