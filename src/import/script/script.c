// The text that `perf script` prints. Its addresses vary in meaning, so it is read by names.
#include "../common/memo.h"
#include "../common/pieces.h"
#include "lines.h"

#include "base/limits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define INLINED "inlined" // in place of an image

struct worker {
	_Alignas(64) struct memo memo; // by a line's 95-bit fingerprint
	unsigned holds;
	uint32_t *frames;
	struct frame_line *lines;
};

struct script {
	struct import *import;
	Tallies *tallies;
	struct worker *workers;
	uint64_t start;        // the time of the first sample
	Interner *events;      // name -> event id + 1
	bool tabs_mark_frames; // as perf prints it, unless the whole text was indented since
};

struct frame_line {
	struct span text;
	uint64_t number; // in its piece
	uint64_t key;
	uint32_t tag;
};

// The state between the lines of one sample.
struct parser {
	const struct script *script;
	struct worker *worker;
	struct tally *tally;
	struct piece *piece;
	struct script_header header;
	enum { NO_SAMPLE, LEFT_OUT, TAKEN } state;
	uint32_t *frames;
	// The sample's lines are looked up together, at its end, so that their cache misses
	// overlap.
	struct frame_line *lines;
	uint32_t line_count;
	Writer *key;
};

static bool parse_frame(struct span line, struct script_frame *frame)
{
	return script_parse_frame(line, frame) && (frame->has_image || g_ascii_isspace(*line.at));
}

static bool is_frame(struct span line)
{
	return parse_frame(line, &(struct script_frame){ 0 });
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

// A frame's key is its address, or 0 if the view shows none; its image, a NUL, and its symbol.
static uint32_t enter_frame(struct parser *parser, const struct script_frame *frame)
{
	uint64_t address = parser->script->import->options->needs.addresses ? frame->address : 0;
	Writer *key = parser->key;
	key->used = 0;
	put_bytes(key, &address, sizeof address);
	put_bytes(key, frame->image.at, strnlen(frame->image.at, frame->image.size));
	put_char(key, '\0');
	put_bytes(key, frame->symbol.at, frame->symbol.size);
	return tally_frame(parser->tally, key->data, key->used);
}

// With -F +srcline each frame is followed by one word, such as "main.c:12".
static bool is_source_line(struct span line)
{
	struct span word = span_take_word(&line);
	line = span_trim(line);
	return (!line.size || span_is(line, "(" INLINED ")")) &&
	       (span_find(word, ":") || span_ends(word, "]"));
}

// perf prints inlined functions before the frame with their address, which alone has an image.
// Where that frame is missing, the outermost of them is the function itself.
static bool place_inlined(const struct parser *parser, uint32_t index, struct script_frame *frame)
{
	enum { DEEPEST_INLINING = 256 };
	bool has_outer = false;
	struct script_frame outer;
	frame->image = span_of(UNKNOWN_IMAGE);
	for (uint32_t i = index + 1; i < MIN(parser->line_count, index + DEEPEST_INLINING); i++) {
		if (!parse_frame(parser->lines[i].text, &outer))
			continue;
		if (outer.address != frame->address)
			break;
		has_outer = true;
		if (!span_is(outer.image, INLINED)) {
			frame->image = outer.image;
			break;
		}
	}
	return !has_outer || parser->script->import->options->needs.inlines;
}

// NO_ID if the line is no frame to keep.
static uint32_t frame_of_line(struct parser *parser, uint32_t index)
{
	const struct frame_line *line = &parser->lines[index];
	uint32_t id = memo_find(&parser->worker->memo, line->key, line->tag);
	struct script_frame frame;
	if (id != NO_ID) {
		parser->tally->position++;
	} else if (!parse_frame(line->text, &frame)) {
		if (!is_remark(line->text) && !is_source_line(line->text))
			piece_reject_line(parser->piece, line->number);
	} else if (!span_is(frame.image, INLINED)) {
		memo_store(&parser->worker->memo, line->key, line->tag,
			   id = enter_frame(parser, &frame));
	} else if (place_inlined(parser, index, &frame)) {
		id = enter_frame(parser, &frame);
	}
	return id;
}

static void add_line(struct parser *parser, struct span line)
{
	if (parser->state == NO_SAMPLE && !is_remark(line))
		piece_reject_line(parser->piece, parser->piece->lines);
	if (parser->state != TAKEN ||
	    (parser->piece->too_deep = parser->line_count == MAX_STACK_DEPTH))
		return;
	XXH128_hash_t print = XXH3_128bits(line.at, line.size);
	struct frame_line *next = &parser->lines[parser->line_count++];
	*next = (struct frame_line){ line, parser->piece->lines, print.low64,
				     (uint32_t)print.high64 | 1 };
	if (parser->script->import->options->needs.calls || next == parser->lines)
		prefetch(memo_slot(&parser->worker->memo, next->key, next->tag));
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
	uint32_t depth = 0,
		 most = parser->script->import->options->needs.calls ? MAX_STACK_DEPTH : 1;
	for (uint32_t i = 0; i < parser->line_count && depth < most; i++)
		depth += (parser->frames[depth] = frame_of_line(parser, i)) != NO_ID;
	parser->worker->holds |= depth ? HOLDS_STACKS : 0;
	// Without a call chain the one frame ends the header, after a blank. A tracepoint has none.
	struct script_frame own;
	if (!depth && !parse_frame(span_between(header->rest.at - 1, span_end(header->rest)), &own))
		own = (struct script_frame){ .symbol = span_of("[unknown]"),
					     .image = span_of(UNKNOWN_IMAGE) };
	if (!depth)
		parser->frames[depth++] = enter_frame(parser, &own);
	struct context axes =
		import_sampled_axes(parser->script->import, header->pid, header->tid, header->cpu);
	struct context_key ids = { axes.pid, axes.tid, axes.cpu };
	Writer *key = parser->key;
	key->used = 0;
	put_bytes(key, &ids, sizeof ids);
	put_bytes(key, header->command.at, header->command.size);
	put_char(key, '\0');
	put_bytes(key, header->event.at, header->event.size);
	struct record record = { { tally_context(parser->tally, key->data, key->used,
						 header->period),
				   RECORD_STACK, 0 },
				 depth,
				 parser->frames,
				 { 1, (double)header->period } };
	tally_add(parser->tally, &record);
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
	parser->line_count = 0;
}

static void parse(void *importer, unsigned worker, struct piece *piece)
{
	const struct script *script = importer;
	struct worker *own = &script->workers[worker];
	own->frames = own->frames ?: g_new(uint32_t, MAX_STACK_DEPTH);
	own->lines = own->lines ?: g_new(struct frame_line, MAX_STACK_DEPTH);
	g_autoptr(Writer) key = writer_new(-1);
	struct parser parser = { .script = script,
				 .worker = own,
				 .tally = &script->tallies->each[worker],
				 .piece = piece,
				 .frames = own->frames,
				 .lines = own->lines,
				 .key = key };
	struct script_header header;
	for (struct span line; !piece->too_deep && piece_next_line(piece, &line);) {
		if (!line.size || *line.at == '#')
			continue;
		if ((*line.at == '\t' && script->tabs_mark_frames) ||
		    !script_parse_header(line, &header)) {
			add_line(&parser, line);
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

static void resolve_frame(void *importer, struct span key, GArray *out)
{
	const struct import *import = ((const struct script *)importer)->import;
	Profile *profile = import->profile;
	struct script_frame frame = { .address = *(const uint64_t *)key.at,
				      .image = span_of(key.at + sizeof frame.address) };
	frame.symbol = span_between(span_end(frame.image) + 1, span_end(key));
	// Old perfs print an empty name for an address that has none; that too is shown by its
	// image.
	struct symbol symbol = { .image = image_of(profile, frame.image) };
	if (!span_is(frame.symbol, "[unknown]"))
		symbol.name = profile_span(profile, frame.symbol);
	if (!frame.symbol.size)
		symbol.shown = profile_image(profile, symbol.image)->path;
	location_id location =
		frame.address ? profile_add_location(
					profile, &(struct location){ .address = frame.address,
								     .symbol = profile_add_symbol(
									     profile, &symbol) })
			      : profile_locate_symbol(profile, &symbol);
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
		workers[i] = (struct worker){ .memo = memo_new(MEMO_SMALLEST) };
	struct script script = { import,     tallies, workers,
				 first.time, events,  !span_starts(line, "\t") };
	bool done = read_pieces(import, stream, tallies, &format, &script, error);
	for (unsigned i = 0; i < jobs; i++) {
		import_holds(import, workers[i].holds | HOLDS_SYMBOLS | HOLDS_SAMPLE_ADDRESSES);
		memo_clear(&workers[i].memo);
		g_free(workers[i].frames);
		g_free(workers[i].lines);
	}
	return done &&
	       tallies_commit(tallies, import,
			      &(struct resolvers){ resolve_frame, resolve_context, &script },
			      error);
}
