// Folded stacks: "outer;inner;leaf COUNT". They name no event and no image. If any count has a
// fraction, all of them are weights, such as milliseconds, and the number of samples is unknown.
#include "../common/perf_report.h"
#include "../common/pieces.h"
#include "../common/timing.h"

#include "base/limits.h"

#include <math.h>

struct findings {
	bool has_stacks, has_fractions;
	bool has_mark; // a number has a zero in front, by which we mark weights
	double lines, weight;
};

struct folded {
	struct import *import;
	Tallies *tallies;
	image_id image;
	context_id context;
	struct findings findings[MAX_JOBS]; // by worker
};

static bool is_comment(struct span line)
{
	return !line.size || span_starts(line, "# ") || span_is(line, "#");
}

// Reads a number such as "12", "31.25" or "1.5e+06". One with a fraction has no samples.
static bool parse_amount(struct span word, struct amount *amount)
{
	uint64_t count;
	if (span_to_number(word, 10, &count)) {
		*amount = (struct amount){ (int64_t)count, (double)count };
		return count <= INT64_MAX;
	}
	char text[64], *end;
	if (!word.size || word.size >= sizeof text)
		return false;
	*(char *)mempcpy(text, word.at, word.size) = '\0';
	// strtod() would also take a sign, hex digits, "inf" and "nan".
	if (strchr("+-", *text) || strspn(text, "0123456789.eE+-") != word.size)
		return false;
	double weight = g_ascii_strtod(text, &end);
	if (*end || weight >= 0x1p63)
		return false;
	*amount = (struct amount){ weight == floor(weight) ? (int64_t)weight : 0, weight };
	return true;
}

// Cuts the count off a trimmed line.
static bool take_count(struct span *line, struct amount *amount)
{
	size_t start = line->size;
	while (start && !g_ascii_isspace(line->at[start - 1]))
		start--;
	struct span number = span_skip(*line, start);
	*line = span_trim((struct span){ line->at, start });
	return parse_amount(number, amount) && line->size;
}

// How many of the first lines end in a count, also hold a semicolon, end in two counts, or in none.
struct survey {
	unsigned counted, nested, twice_counted, other;
};

static struct survey survey(struct span head)
{
	struct survey found = { 0 };
	struct amount count;
	for (struct span rest = whole_lines(head), line; span_take_line(&rest, &line);) {
		line = span_trim(line);
		if (is_comment(line))
			continue;
		bool counted = take_count(&line, &count);
		found.counted += counted;
		found.other += !counted;
		found.nested += counted && span_find(line, ";");
		found.twice_counted += counted && take_count(&line, &count);
	}
	return found;
}

bool folded_recognizes(struct span head)
{
	// A first line may be longer than the head, and its count out of sight.
	if (head.size == STREAM_HEAD_SIZE && !span_find(head, "\n"))
		return span_find(head, ";") && !memchr(head.at, 0, head.size) &&
		       !span_find(head, "\r") && !span_find(head, "<br");
	struct survey found = survey(head);
	return found.counted && (!found.other || found.nested >= found.other) &&
	       !memchr(head.at, 0, head.size) && !holds_perf_report(head);
}

static void parse(void *importer, unsigned worker, struct piece *piece)
{
	struct folded *folded = importer;
	struct tally *tally = &folded->tallies->each[worker];
	const struct needs *needs = &folded->import->options->needs;
	g_autofree uint32_t *frames = g_new(uint32_t, MAX_STACK_DEPTH);
	struct record record = { .head = { tally_context(tally, "", 1, 1), RECORD_STACK, 0 },
				 .frames = frames };
	struct findings found = folded->findings[worker];
	for (struct span line; piece_next_line(piece, &line);) {
		if (is_comment(line = span_trim(line)))
			continue;
		const char *end = span_end(line);
		if (!take_count(&line, &record.amount)) {
			piece_reject_line(piece, piece->lines);
			continue;
		}
		record.depth = 0;
		found.has_fractions |= !record.amount.samples && record.amount.weight > 0;
		found.has_mark |= record.amount.weight >= 1 &&
				  *span_trim(span_between(span_end(line), end)).at == '0';
		found.lines += record.amount.weight > 0;
		found.weight += record.amount.weight;
		while (line.size && !span_is(line, UNLISTED_FRAME) &&
		       (needs->calls || !record.depth)) {
			const char *mark = memrchr(line.at, ';', line.size);
			struct span name =
				span_trim(span_between(mark ? mark + 1 : line.at, span_end(line)));
			line = span_between(line.at, mark ?: line.at);
			if ((piece->too_deep = record.depth == MAX_STACK_DEPTH))
				return;
			if (name.size)
				frames[record.depth++] = tally_frame(tally, name.at, name.size);
		}
		found.has_stacks |= record.depth > 1;
		if (!amount_is_zero(record.amount))
			tally_add(tally, &record);
	}
	folded->findings[worker] = found;
}

static location_id resolve_frame(void *importer, struct span name)
{
	const struct folded *folded = importer;
	Profile *profile = folded->import->profile;
	struct symbol symbol = { .image = folded->image,
				 .name = span_is(name, UNKNOWN_IMAGE)
						 ? NULL
						 : profile_span(profile, name) };
	return profile_locate_symbol(profile, &symbol);
}

static context_id resolve_context(void *importer, struct span key, uint64_t period)
{
	(void)key, (void)period;
	return ((const struct folded *)importer)->context;
}

// The whole numbers among weights were taken for counts, in this input or in an earlier one.
static void forget_counts(Profile *profile, event_id event)
{
	for (uint32_t id = 0; id < profile->records->count; id++) {
		context_id context = records_get(profile->records, id).head.context;
		if (profile_context(profile, context)->event == event)
			((struct amount *)interner_value(profile->records, id))->samples = 0;
	}
}

// Where the numbers do not count samples, all that is known is that each line had at least one.
// Returns whether they are such weights.
static bool judge_numbers(const struct folded *folded, struct event *event)
{
	double lines = 0, weight = 0;
	bool has_mark = false;
	for (unsigned i = 0; i < folded->tallies->count; i++) {
		const struct findings *found = &folded->findings[i];
		import_holds(folded->import,
			     HOLDS_SYMBOLS | (found->has_stacks ? HOLDS_STACKS : 0));
		event->uncounted |= found->has_fractions;
		has_mark |= found->has_mark;
		lines += found->lines;
		weight += found->weight;
	}
	bool are_weights =
		lines > 0 && (event->uncounted || has_mark || weight / lines >= LEAST_MEAN_PERIOD);
	if (are_weights)
		import_guess_resolution(event, weight / lines);
	return are_weights;
}

bool folded_import(struct import *import, Stream *stream, GError **error)
{
	static const struct text_format format = { "a folded stack with its count", NULL, parse };
	struct survey found = survey(stream_head(stream));
	if (found.counted > 1 && found.twice_counted == found.counted)
		return fail(error,
			    "%s: each line ends in two counts, so it is a comparison; give the two "
			    "profiles themselves, one as --baseline",
			    stream_name(stream));
	struct event event = { .name = UNKNOWN_EVENT, .period = 1 };
	if (!import_check_timeless(import, stream_name(stream), error))
		return false;
	if (!import_takes_event(import, &event))
		return true;

	g_autoptr(Tallies) tallies = tallies_new(import->options->jobs);
	struct folded folded = { .import = import,
				 .tallies = tallies,
				 .image = profile_add_image(import->profile, UNKNOWN_IMAGE, NULL,
							    NULL) };
	struct context context = { .event = import_event(import, event),
				   .application = folded.image };
	struct event earlier = *profile_event(import->profile, context.event);
	profile_note_period(import->profile, context.event, 1, false);
	folded.context = import_context(import, context);
	if (!read_pieces(import, stream, tallies, &format, &folded, error))
		return false;
	struct event *known = profile_event(import->profile, context.event);
	if (judge_numbers(&folded, known) != (earlier.resolution > 0) && earlier.period_noted &&
	    !known->uncounted)
		import_warn(import,
			    "some folded stacks seem to hold counts of samples and others "
			    "weights, which are added up as they stand; write them all in one way");
	tallies_commit(tallies, import,
		       &(struct resolvers){ resolve_frame, resolve_context, &folded });
	if (profile_event(import->profile, context.event)->uncounted)
		forget_counts(import->profile, context.event);
	return true;
}
