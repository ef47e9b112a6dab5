// Works out once for a text which fields it has, and tells its lines apart by that.
#include "../common/pieces.h"
#include "lines.h"

#define DEFERRED_MARK "DEFERRED CALLCHAIN"

bool script_is_remark(struct span line)
{
	line = span_trim(line);
	return !line.size || *line.at == '#';
}

// A thread may be called "#1 worker", but perf's comments have a blank behind the mark.
static bool is_comment(struct span line)
{
	line = span_trim(line);
	return span_is(line, "#") || span_starts(line, "# ");
}

static bool is_other_record(struct span line, const struct script_header *header)
{
	// Both marks hold an R, and most samples have none, so that is looked for first.
	if (!(header->fields & FIELD_TIME))
		return memchr(line.at, 'R', line.size) &&
		       (span_find(line, "PERF_RECORD_") || span_find(line, DEFERRED_MARK));
	if (header->fields & FIELD_EVENT)
		return span_starts(header->event, "PERF_RECORD_");
	struct span rest = span_trim(header->rest);
	return span_starts(rest, "PERF_RECORD_") || span_starts(rest, DEFERRED_MARK);
}

bool script_skip_records(struct span *text)
{
	bool any = false;
	for (struct span rest = *text, line; span_take_line(&rest, &line); *text = rest) {
		struct script_header header;
		script_split_header(line, ALL_FIELDS, &header);
		bool is_record = header.fields & FIELD_TIME && is_other_record(line, &header);
		if (!is_record && !script_is_remark(line))
			break;
		any |= is_record;
	}
	return any;
}

uint64_t script_deferred_cookie(struct span line)
{
	const char *label = span_find(line, "[cookie: ");
	if (!label || !span_ends(line = span_trim(line), "]"))
		return 0;
	struct span digits = span_between(label + strlen("[cookie: "), span_end(line) - 1);
	uint64_t cookie;
	return span_to_number(digits, 16, &cookie) ? cookie : 0;
}

// Whether a header's rest holds a frame in perf's own columns. The rows of an opreport text can
// have an address there too, but a count follows theirs.
static bool has_aligned_frame(struct span rest)
{
	for (const char *gap = rest.at; rest.size; gap = rest.at) {
		struct span word = span_take_word(&rest), after = rest;
		if (script_is_aligned_address(gap, word) &&
		    (span_starts(rest, "  ") || !is_number(span_take_word(&after), 10)))
			return true;
	}
	return false;
}

bool script_chain_frame(const struct script_layout *layout, struct span line,
			struct script_frame *frame)
{
	if (!script_parse_frame(line, layout->has_images, frame) ||
	    span_starts(frame->symbol, "insn: "))
		return false;
	return frame->has_image ||
	       (layout->tabs_mark_frames ? *line.at == '\t' : g_ascii_isspace(*line.at));
}

// Whether a line that has no time is a header of this layout.
static bool fits_without_time(const struct script_layout *layout, struct span line,
			      const struct script_header *header)
{
	struct script_frame frame;
	// A thread's name may be empty, and a tracepoint among other events has no period.
	unsigned optional = FIELD_COMMAND | (layout->fields & FIELD_EVENT ? FIELD_PERIOD : 0);
	unsigned required = layout->fields & ~optional;
	if ((header->fields & required) != required || !span_trim(line).size)
		return false;
	if (layout->has_chains && !layout->tabs_mark_frames && !(header->fields & FIELD_EVENT) &&
	    script_chain_frame(layout, line, &frame) && (frame.has_image || *line.at == '\t'))
		return false;
	if (layout->fields & FIELD_EVENT)
		return layout->fields & FIELD_THREAD || !script_is_annotation(line);
	if (!layout->has_chains)
		return has_aligned_frame(header->rest);
	// Only a command can be any text, and before a call chain perf does not indent it.
	if (layout->fields & FIELD_COMMAND)
		return required || (*line.at != ' ' && *line.at != '|');
	return required && !header->command.size;
}

enum script_line script_classify(const struct script_layout *layout, struct span line,
				 struct script_header *header)
{
	if (!line.size || (*line.at == '\t' && layout->tabs_mark_frames) || is_comment(line))
		return LINE_OTHER;
	script_split_header(line, layout->fields, header);
	if (is_other_record(line, header))
		return span_find(line, DEFERRED_MARK) ? LINE_DEFERRED : LINE_RECORD;
	if (header->fields & FIELD_TIME)
		return LINE_SAMPLE;
	return fits_without_time(layout, line, header) ? LINE_SAMPLE : LINE_OTHER;
}

static bool is_whole_frame(const struct script_layout *layout, const struct script_frame *frame)
{
	if (layout->has_images)
		return frame->has_image || frame->is_inlined;
	return frame->symbol.size && (frame->has_offset || !layout->has_offsets ||
				      span_is(frame->symbol, UNKNOWN_SYMBOL));
}

bool script_is_cut_short(const struct script_layout *layout, struct span line)
{
	struct script_header header;
	struct script_frame frame;
	enum script_line kind = script_classify(layout, line, &header);
	if (kind == LINE_OTHER) {
		// The start of a header, such as "dd 12", can read as a frame.
		if (script_chain_frame(layout, line, &frame))
			return !is_whole_frame(layout, &frame) ||
			       (!layout->has_chains && *line.at != '\t');
		if (!span_trim(line).size)
			return layout->tabs_mark_frames && span_starts(line, "\t");
		return !is_comment(line) && !script_is_annotation(line);
	}
	if (kind != LINE_SAMPLE)
		return false;
	if (layout->fields & FIELD_EVENT & ~header.fields)
		return true;
	if (!span_trim(header.rest).size)
		return layout->has_frames;
	// A tracepoint's sample has its own text where others have a frame.
	return layout->has_frames && script_find_frame(header.rest, layout->has_images, &frame) &&
	       !is_whole_frame(layout, &frame);
}

// What the lines that are surely headers or frames show.
struct evidence {
	unsigned headers;
	unsigned fields;                // those that all of the headers have
	unsigned chains, tabbed_chains; // headers with a call chain, and with one behind tabs
	unsigned frames, images;        // frames that are not inlined, and those with an image
	unsigned named, offsets;        // frames with a symbol, and those with an offset behind it
};

static void note_frame(struct evidence *evidence, const struct script_frame *frame)
{
	evidence->frames += !frame->is_inlined;
	evidence->images += frame->has_image;
	evidence->named += frame->symbol.size && !span_is(frame->symbol, UNKNOWN_SYMBOL);
	evidence->offsets += frame->has_offset;
}

// Whether a line is a frame of a call chain, judged before the layout is known.
static bool looks_like_frame(struct span line, struct script_frame *frame)
{
	if (!script_parse_frame(line, true, frame) || span_starts(frame->symbol, "insn: "))
		return false;
	struct span rest = line;
	if (*line.at == '\t' && script_is_aligned_address(line.at, span_take_word(&rest)))
		return true;
	// A command such as "dd", or a thread id, reads as an address too.
	struct script_header header;
	script_split_header(line, ALL_FIELDS, &header);
	return !(header.fields & FIELD_TIME) &&
	       !(header.fields & FIELD_EVENT &&
		 (!frame->has_image || has_aligned_frame(header.rest))) &&
	       (frame->has_image || g_ascii_isspace(*line.at));
}

// Whether a frame vouches for its header. Much other text has lines that start with a number, so
// the less a header shows of itself, the more its frame must look as perf printed it.
static bool vouches(unsigned mark, struct span text, const struct script_frame *frame)
{
	bool names_file = span_starts(frame->image, "/") || span_starts(frame->image, "[");
	return mark == FIELD_TIME || (mark == FIELD_EVENT && names_file) || has_aligned_frame(text);
}

// Gathers the evidence of the headers that have the field `mark`; if that is 0, of any.
static struct evidence gather(struct span text, unsigned mark)
{
	enum { ENOUGH_HEADERS = 256 };
	struct evidence evidence = { .fields = ALL_FIELDS };
	bool in_chain = false, first_only = false;
	const char *start = text.at;
	for (struct span line; evidence.headers < ENOUGH_HEADERS && span_take_line(&text, &line);) {
		struct script_frame frame;
		if (in_chain && looks_like_frame(line, &frame)) {
			note_frame(&evidence, &frame);
			continue;
		}
		if (in_chain && span_starts(line, "  ") && script_is_annotation(line))
			continue;
		in_chain = false;
		struct script_header header;
		script_split_header(line, ALL_FIELDS, &header);
		if ((header.fields & mark) != mark || is_comment(line) ||
		    is_other_record(line, &header) || (!mark && span_starts(line, "\t")))
			continue;
		struct span next = span_of(""), ahead = text;
		span_take_line(&ahead, &next);
		in_chain = looks_like_frame(next, &frame) && vouches(mark, next, &frame) &&
			   (mark || *next.at == '\t');
		bool has_frame = !in_chain && script_find_frame(header.rest, true, &frame) &&
				 vouches(mark, header.rest, &frame);
		if (!in_chain && !has_frame && mark != FIELD_TIME)
			continue;
		if (has_frame)
			note_frame(&evidence, &frame);
		// The text may have been cut within its first line, so that counts only if it is
		// alone.
		evidence.fields = (first_only ? ALL_FIELDS : evidence.fields) & header.fields;
		first_only = line.at == start;
		evidence.headers++;
		evidence.chains += in_chain;
		evidence.tabbed_chains += in_chain && *next.at == '\t' && !span_starts(line, "\t");
	}
	return evidence;
}

// Whether enough lines fit the layout. Also sets its first header.
static bool confirm(struct span text, struct script_layout *layout)
{
	enum { ENOUGH_LINES = 256 };
	unsigned samples = 0, fitting = 0, other = 0;
	for (struct span line; fitting < ENOUGH_LINES && span_take_line(&text, &line);) {
		struct script_header header;
		struct script_frame frame;
		enum script_line kind = script_classify(layout, line, &header);
		if (kind == LINE_SAMPLE && !samples++)
			layout->first = header;
		if (kind == LINE_SAMPLE || script_chain_frame(layout, line, &frame))
			fitting++;
		else if (kind == LINE_OTHER && !script_is_remark(line))
			other += !script_is_annotation(line);
	}
	return layout->fields & MARKED_FIELDS ? 2 * fitting > other : fitting > 2 * other;
}

static bool find_layout_of(struct span text, struct script_layout *layout)
{
	static const unsigned marks[] = { FIELD_TIME, FIELD_EVENT, 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		struct evidence evidence = gather(text, marks[i]);
		*layout = (struct script_layout){
			.fields = evidence.fields,
			.has_chains = evidence.chains > 0,
			.tabs_mark_frames = 2 * evidence.tabbed_chains > evidence.chains,
			.has_frames = evidence.frames > 0,
			.has_offsets = evidence.offsets && evidence.offsets >= evidence.named,
			.has_images = 4 * evidence.images >= evidence.frames,
		};
		script_split_header(span_of(""), 0, &layout->first);
		if (evidence.headers && confirm(text, layout))
			return true;
	}
	return false;
}

bool script_find_layout(struct span head, struct script_layout *layout)
{
	// A last line without a newline may be cut short, so it counts only if the others show no
	// frame.
	const char *end = head.size ? memrchr(head.at, '\n', head.size) : NULL;
	struct span text = whole_lines(head);
	if (end && end + 1 < span_end(text) && find_layout_of(span_between(head.at, end), layout) &&
	    layout->has_frames)
		return true;
	return find_layout_of(text, layout);
}
