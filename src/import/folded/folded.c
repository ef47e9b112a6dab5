// Folded stacks: "outer;inner;leaf COUNT". They name no event and no image.
#include "../common/pieces.h"

#include "base/limits.h"

struct folded {
	struct import *import;
	Tallies *tallies;
	image_id image;
	context_id context;
	bool has_stacks[MAX_JOBS];
};

static bool is_comment(struct span line)
{
	return !line.size || span_starts(line, "# ") || span_is(line, "#");
}

// Cuts the count off a trimmed line.
static bool take_count(struct span *line, uint64_t *count)
{
	size_t start = line->size;
	while (start && !g_ascii_isspace(line->at[start - 1]))
		start--;
	struct span number = span_skip(*line, start);
	if (span_ends(number, ".0"))
		number.size -= strlen(".0");
	*line = span_trim((struct span){ line->at, start });
	return span_to_number(number, 10, count) && *count <= INT64_MAX && line->size;
}

struct survey {
	unsigned counted, nested, twice_counted, other;
};

static struct survey survey(struct span head)
{
	struct survey found = { 0 };
	uint64_t count;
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
	       !memchr(head.at, 0, head.size);
}

static bool any_line(struct span line)
{
	(void)line;
	return true;
}

static void parse(void *importer, unsigned worker, struct piece *piece)
{
	struct folded *folded = importer;
	struct tally *tally = &folded->tallies->each[worker];
	const struct needs *needs = &folded->import->options->needs;
	g_autofree uint32_t *frames = g_new(uint32_t, MAX_STACK_DEPTH);
	struct record record = { .head = { tally_context(tally, "", 1, 1), RECORD_STACK, 0 },
				 .frames = frames };
	bool has_stacks = false;
	for (struct span line; piece_next_line(piece, &line);) {
		uint64_t count;
		if (is_comment(line = span_trim(line)))
			continue;
		if (!take_count(&line, &count)) {
			piece_reject_line(piece, piece->lines);
			continue;
		}
		record.depth = 0;
		record.amount = (struct amount){ (int64_t)count, (double)count };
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
		has_stacks |= record.depth > 1;
		if (count)
			tally_add(tally, &record);
	}
	folded->has_stacks[worker] |= has_stacks;
}

static void resolve_frame(void *importer, struct span name, GArray *out)
{
	const struct folded *folded = importer;
	Profile *profile = folded->import->profile;
	struct symbol symbol = { .image = folded->image,
				 .name = span_is(name, UNKNOWN_IMAGE)
						 ? NULL
						 : profile_span(profile, name) };
	location_id location = profile_locate_symbol(profile, &symbol);
	g_array_append_val(out, location);
}

static context_id resolve_context(void *importer, struct span key, uint64_t period)
{
	(void)key, (void)period;
	return ((const struct folded *)importer)->context;
}

bool folded_import(struct import *import, Stream *stream, GError **error)
{
	static const struct text_format format = { "a folded stack with its count", any_line,
						   parse };
	struct survey found = survey(stream_head(stream));
	if (found.counted > 1 && found.twice_counted == found.counted)
		return fail(error,
			    "%s: each line ends in two counts, so it is a comparison; give the two "
			    "profiles themselves, one as --baseline",
			    stream_name(stream));
	struct event event = { .name = UNKNOWN_EVENT, .period = 1 };
	if (!import_check_timeless(import, stream_name(stream), error))
		return false;
	if (!import_takes_event(import, &event) ||
	    !spec_takes_thread(import->spec, ANY, ANY, ANY) ||
	    !import_takes_application(import, UNKNOWN_IMAGE))
		return true;

	g_autoptr(Tallies) tallies = tallies_new(import->options->jobs);
	struct folded folded = { .import = import,
				 .tallies = tallies,
				 .image = profile_add_image(import->profile, UNKNOWN_IMAGE, NULL,
							    NULL) };
	struct context context = { import_event(import, event), folded.image, ANY, ANY, ANY };
	profile_note_period(import->profile, context.event, 1, false);
	folded.context = profile_add_context(import->profile, &context);
	if (!read_pieces(import, stream, tallies, &format, &folded, error))
		return false;
	for (unsigned i = 0; i < tallies->count; i++)
		import_holds(import, HOLDS_SYMBOLS | (folded.has_stacks[i] ? HOLDS_STACKS : 0));
	return tallies_commit(tallies, import,
			      &(struct resolvers){ resolve_frame, resolve_context, &folded },
			      error);
}
