// The text that `perf script` prints. Its addresses vary in meaning, so it is read by names.
#include "pieces.h"
#include "script_lines.h"

#include "base/limits.h"

#define INLINED "(inlined)"

struct worker {
	_Alignas(64) GArray *valid; // bool, by frame
	unsigned holds;
};

struct script {
	struct import *import;
	Tallies *tallies;
	struct worker *workers;
	uint64_t start;        // the time of the first sample
	Interner *events;      // name -> event id + 1
	bool tabs_mark_frames; // as perf prints it, unless the whole text was indented since
};

// The state between the lines of one sample.
struct parser {
	const struct script *script;
	struct worker *worker;
	struct tally *tally;
	struct piece *piece;
	struct script_header header;
	enum { NO_SAMPLE, LEFT_OUT, TAKEN } state;
	uint32_t depth, *frames;
	GArray *inlined; // lines that wait for the frame whose image they share
	GString *key;
};

static bool is_frame(struct span line)
{
	struct script_frame frame;
	return script_parse_frame(line, &frame) && (frame.has_image || g_ascii_isspace(*line.at));
}

static bool starts_sample(struct span line)
{
	struct script_header header;
	return script_parse_header(line, &header) && !span_find(line, " PERF_RECORD_");
}

static bool is_remark(struct span line)
{
	line = span_trim(line);
	return !line.size || *line.at == '#' || span_find(line, " PERF_RECORD_");
}

bool script_recognizes(struct span head)
{
	unsigned fitting = 0, samples = 0, other = 0;
	bool open = false;
	struct script_header header;
	struct span rest = whole_lines(head);
	for (struct span line; span_take_line(&rest, &line) && fitting < 256;) {
		if (is_remark(line))
			continue;
		bool heads = script_parse_header(line, &header),
		     follows = !heads && open && is_frame(line);
		samples += follows || (heads && (header.has_time || is_frame(header.rest)));
		open = heads || open;
		fitting += heads || follows;
		other += !heads && !follows;
	}
	return samples && 2 * fitting > other && !span_find(head, " [self]") &&
	       !span_find(head, "symbol name");
}

static void push_frame(struct parser *parser, struct span line)
{
	GArray *valid = parser->worker->valid;
	uint32_t frame = tally_frame(parser->tally, line.at, line.size);
	if (frame == valid->len) {
		bool parses = is_frame(line);
		g_array_append_val(valid, parses);
	}
	if (g_array_index(valid, bool, frame)) {
		parser->piece->too_deep |= parser->depth == MAX_STACK_DEPTH;
		if (!parser->piece->too_deep)
			parser->frames[parser->depth++] = frame;
		return;
	}
	// With -F +srcline each frame is followed by one word, such as "main.c:12".
	struct span rest = line, word = span_take_word(&rest);
	rest = span_trim(rest);
	if (!is_remark(line) && !((!rest.size || span_is(rest, INLINED)) &&
				  (span_find(word, ":") || span_ends(word, "]"))))
		piece_reject_line(parser->piece);
}

// perf prints inlined functions before the frame with their address, which alone has an image.
// Where that frame is missing, the outermost of them is the function itself.
static void push_inlined(struct parser *parser, struct span next)
{
	const struct span *lines = (const struct span *)parser->inlined->data;
	struct script_frame owner, frame, following;
	bool owned = script_parse_frame(next, &owner) && owner.has_image;
	for (unsigned i = 0, count = parser->inlined->len; i < count; i++) {
		if (!script_parse_frame(lines[i], &frame))
			continue;
		bool has_owner = owned && frame.address == owner.address;
		bool has_outer = i + 1 < count && script_parse_frame(lines[i + 1], &following) &&
				 following.address == frame.address;
		if ((has_owner || has_outer) && !parser->script->import->options->needs.inlines)
			continue;
		g_string_printf(parser->key, "%.*s(%.*s)", (int)(lines[i].size - strlen(INLINED)),
				lines[i].at,
				SPAN_ARG(has_owner ? owner.image : span_of(UNKNOWN_IMAGE)));
		push_frame(parser, (struct span){ parser->key->str, parser->key->len });
	}
	g_array_set_size(parser->inlined, 0);
}

static void add_frame(struct parser *parser, struct span line)
{
	if (parser->state == NO_SAMPLE && !is_remark(line))
		piece_reject_line(parser->piece);
	if (parser->state != TAKEN ||
	    (parser->depth && !parser->script->import->options->needs.calls))
		return;
	while (g_ascii_isspace(line.at[line.size - 1]) && line.size > 1)
		line.size--;
	if (span_ends(line, " " INLINED)) {
		g_array_append_val(parser->inlined, line);
		return;
	}
	if (parser->inlined->len)
		push_inlined(parser, line);
	push_frame(parser, line);
}

// A context's key: these, then the command, a NUL, and the event's name.
struct context_key {
	int32_t pid, tid, cpu;
};

static void end_sample(struct parser *parser)
{
	const struct script_header *header = &parser->header;
	if (parser->state != TAKEN)
		return;
	push_inlined(parser, span_of(""));
	parser->worker->holds |= parser->depth ? HOLDS_STACKS : 0;
	// Without a call chain the one frame ends the header, after a blank. A tracepoint has none.
	struct span own = span_between(header->rest.at - 1, span_end(header->rest));
	if (!parser->depth)
		push_frame(parser,
			   is_frame(own) ? own : span_of("0 [unknown] (" UNKNOWN_IMAGE ")"));
	struct context axes =
		import_sampled_axes(parser->script->import, header->pid, header->tid, header->cpu);
	struct context_key ids = { axes.pid, axes.tid, axes.cpu };
	GString *key = g_string_truncate(parser->key, 0);
	g_string_append_len(key, (const char *)&ids, sizeof ids);
	g_string_append_c(
		g_string_append_len(key, header->command.at, (gssize)header->command.size), '\0');
	g_string_append_len(key, header->event.at, (gssize)header->event.size);
	struct record record = { { tally_context(parser->tally, key->str, key->len, header->period),
				   RECORD_STACK, 0 },
				 parser->depth,
				 parser->frames,
				 { 1, (double)header->period } };
	records_add(parser->tally->records, &record);
}

static void begin_sample(struct parser *parser, const struct script_header *header)
{
	const Spec *spec = parser->script->import->spec;
	uint64_t since =
		header->has_time ? header->time - MIN(header->time, parser->script->start) : 0;
	g_autofree char *command = spec_has(spec, TAG_COMM) ? span_dup(header->command) : NULL;
	bool taken = since >= spec->start && since <= spec->end &&
		     (!command || spec_takes_command(spec, command)) &&
		     spec_takes_thread(spec, header->pid, header->tid, header->cpu);
	parser->header = *header;
	parser->state = taken ? TAKEN : LEFT_OUT;
	parser->depth = 0;
}

static void parse(void *importer, unsigned worker, struct piece *piece)
{
	const struct script *script = importer;
	g_autofree uint32_t *frames = g_new(uint32_t, MAX_STACK_DEPTH);
	g_autoptr(GArray) inlined = array_of(struct span);
	g_autoptr(GString) key = g_string_new(NULL);
	struct parser parser = { .script = script,
				 .worker = &script->workers[worker],
				 .tally = &script->tallies->each[worker],
				 .piece = piece,
				 .frames = frames,
				 .inlined = inlined,
				 .key = key };
	struct script_header header;
	for (struct span line; !piece->too_deep && piece_next_line(piece, &line);) {
		if (!line.size || *line.at == '#')
			continue;
		if ((*line.at == '\t' && script->tabs_mark_frames) ||
		    !script_parse_header(line, &header)) {
			add_frame(&parser, line);
		} else if (!span_starts(header.rest, "PERF_RECORD_") &&
			   !span_starts(header.event, "PERF_RECORD_")) {
			end_sample(&parser);
			begin_sample(&parser, &header);
		}
	}
	end_sample(&parser);
}

static image_id image_of(Profile *profile, struct span name)
{
	g_autofree char *path = span_dup(name.size ? name : span_of(UNKNOWN_IMAGE));
	bool is_kernel = g_str_has_prefix(path, "[kernel.kallsyms]") ||
			 g_str_has_prefix(base_name(path), KERNEL_IMAGE);
	return profile_add_image(profile, is_kernel ? KERNEL_IMAGE : path, NULL, NULL);
}

static void resolve_frame(void *importer, struct span line, GArray *out)
{
	const struct import *import = ((const struct script *)importer)->import;
	Profile *profile = import->profile;
	struct script_frame frame;
	if (!script_parse_frame(line, &frame) || !(frame.has_image || g_ascii_isspace(*line.at)))
		return;
	// Old perfs print an empty name for an address that has none; that too is shown by its
	// image.
	struct symbol symbol = { .image = image_of(profile, frame.image) };
	if (!span_is(frame.symbol, "[unknown]"))
		symbol.name = profile_span(profile, frame.symbol);
	if (!frame.symbol.size)
		symbol.shown = profile_image(profile, symbol.image)->path;
	struct location place = { .address = import->options->needs.addresses ? frame.address : 0,
				  .symbol = profile_add_symbol(profile, &symbol) };
	location_id location = profile_add_location(profile, &place);
	g_array_append_val(out, location);
}

static context_id resolve_context(void *importer, struct span key, uint64_t period)
{
	const struct script *script = importer;
	struct import *import = script->import;
	const struct context_key *ids = (const struct context_key *)key.at;
	const char *command = key.at + sizeof *ids;
	const char *name = (const char *)memrchr(key.at, '\0', key.size) + 1;
	g_autofree char *copy = span_dup(span_between(name, span_end(key)));
	struct event event = { .name = copy, .period = period, .period_varies = !period };
	if (!import_takes_event(import, &event))
		return NO_ID;
	event_id *known = interner_put(script->events, copy, strlen(copy));
	*known = *known ?: import_event(import, event) + 1;
	profile_note_period(import->profile, *known - 1, period, !period);
	struct context context = { *known - 1,
				   profile_add_image(import->profile, command, NULL, NULL),
				   ids->pid, ids->tid, ids->cpu };
	return profile_add_context(import->profile, &context);
}

bool script_import(struct import *import, Stream *stream, GError **error)
{
	static const struct text_format format = { "a sample or a frame", starts_sample, parse };
	struct script_header first = { 0 };
	struct span line = span_of("");
	for (struct span rest = stream_head(stream);
	     span_take_line(&rest, &line) &&
	     (is_remark(line) || !script_parse_header(line, &first));)
		continue;
	if (!first.has_time && !import_check_timeless(import, stream_name(stream), error))
		return false;
	if (first.cpu == ANY &&
	    (import->options->separated & AXIS_CPU || spec_has(import->spec, TAG_CPU)))
		return fail(error,
			    "%s holds no CPU numbers; record with `perf record --sample-cpu`",
			    stream_name(stream));
	if (first.pid == ANY &&
	    (import->options->separated == AXIS_PID || spec_has(import->spec, TAG_TGID)))
		return fail(error, "%s holds no process ids; print it with `perf script -F +pid`",
			    stream_name(stream));

	unsigned jobs = import->options->jobs;
	g_autoptr(Tallies) tallies = tallies_new(jobs);
	g_autoptr(Interner) events = interner_new(sizeof(event_id));
	struct worker workers[MAX_JOBS];
	for (unsigned i = 0; i < jobs; i++)
		workers[i] = (struct worker){ .valid = array_of(bool) };
	struct script script = { import,     tallies, workers,
				 first.time, events,  !span_starts(line, "\t") };
	bool done = read_pieces(import, stream, tallies, &format, &script, error);
	for (unsigned i = 0; i < jobs; i++) {
		import_holds(import, workers[i].holds | HOLDS_SYMBOLS | HOLDS_SAMPLE_ADDRESSES);
		g_array_unref(workers[i].valid);
	}
	return done &&
	       tallies_commit(tallies, import,
			      &(struct resolvers){ resolve_frame, resolve_context, &script },
			      error);
}
