// Reads a frame, and tells it from what perf prints around it.
#include "lines.h"

#include "model/names.h"

#define INLINED "(inlined)"

bool script_is_aligned_address(const char *gap, struct span word)
{
	return word.size && span_end(word) - gap > ADDRESS_COLUMNS &&
	       word.size <= ADDRESS_COLUMNS && (word.size == 1 || *word.at != '0') &&
	       is_number(word, 16);
}

// An entry of a branch stack is FROM/TO/PREDICTION/TRANSACTION/ABORT/CYCLES.
static bool is_branch(struct span word)
{
	return memchr(word.at, '/', word.size) &&
	       (span_find(word, "/-/-/") || span_find(word, "/X/-/") || span_find(word, "/-/A/") ||
		span_find(word, "/X/A/"));
}

static bool starts_trailer(struct span word)
{
	// The arrow leads to the target of a sampled branch.
	return span_is(word, "insn:") || span_is(word, "ilen:") || span_is(word, "IPC:") ||
	       span_is(word, "=>") || (word.size == strlen("ABI:2") && span_starts(word, "ABI:")) ||
	       is_branch(word);
}

struct span script_cut_trailers(struct span text)
{
	struct span rest = text;
	for (const char *end = text.at; rest.size; end = rest.at) {
		if (starts_trailer(span_take_word(&rest)))
			return span_between(text.at, end);
	}
	return text;
}

static struct span cut_offset(struct span name)
{
	const char *plus = name.size ? memrchr(name.at, '+', name.size) : NULL;
	bool has_offset = plus && span_starts(span_between(plus, span_end(name)), "+0x") &&
			  is_number(span_between(plus + 1, span_end(name)), 16);
	return has_offset ? span_between(name.at, plus) : name;
}

// The parenthesis that opens what the text's last one closes, if it starts a word; else NULL.
static const char *opening_of_last(struct span text)
{
	int depth = 0;
	for (const char *at = span_end(text); at-- > text.at;) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at == text.at || g_ascii_isspace(at[-1]) ? at : NULL;
	}
	return NULL;
}

// Names hold spaces and parentheses, so the image is found from the right.
static void cut_image(struct span *text, struct script_frame *frame)
{
	if (!span_ends(*text, ")"))
		return;
	const char *open = opening_of_last(*text);
	// The parentheses within a path need not pair up.
	if (!open || (open[1] != '/' && open[1] != '[')) {
		for (const char *at = text->at;
		     (at = span_find(span_between(at, span_end(*text)), " (/")); at++)
			open = at + 1;
	}
	if (!open)
		return;
	frame->image = cut_offset(span_between(open + 1, span_end(*text) - 1));
	frame->has_image = true;
	*text = span_trim(span_between(text->at, open));
}

bool script_is_in_kernel(const struct script_frame *frame)
{
	if (image_kind_of(frame->image) != IS_KERNEL)
		return false;
	// A kernel has the upper half of the addresses, of 64 or of 32 bits. On s390 and SPARC it
	// has low ones, and only the place of its file tells.
	return !span_starts(frame->image, "/") || frame->address > INT64_MAX ||
	       (frame->address > INT32_MAX && frame->address <= UINT32_MAX) ||
	       span_find(frame->image, "/boot/") || span_find(frame->image, "/lib/modules/");
}

bool script_parse_frame(struct span line, bool with_image, struct script_frame *frame)
{
	*frame = (struct script_frame){ .image = span_of("") };
	if (!span_to_number(span_take_word(&line), 16, &frame->address))
		return false;
	line = span_trim(line);
	frame->is_inlined = span_ends(line, INLINED);
	if (frame->is_inlined)
		line = span_trim((struct span){ line.at, line.size - strlen(INLINED) });
	else if (with_image)
		cut_image(&line, frame);
	frame->symbol = cut_offset(line);
	frame->has_offset = frame->symbol.size < line.size;
	return true;
}

// A page size is "4K", "2M" or "N/A".
static bool is_page_size(struct span word)
{
	return span_is(word, "N/A") || (word.size > 1 && strchr("BKMG", word.at[word.size - 1]) &&
					is_number((struct span){ word.at, word.size - 1 }, 10));
}

// The physical address and the page sizes are trailers without a label.
static struct span cut_unlabelled_trailers(struct span text)
{
	for (;;) {
		const char *blank = text.size ? memrchr(text.at, ' ', text.size) : NULL;
		if (!blank)
			return text;
		struct span word = span_between(blank + 1, span_end(text));
		struct span before = span_trim(span_between(text.at, blank));
		bool is_physical = fills_address_columns(span_end(before), word);
		if (!before.size || !(is_physical || is_page_size(word)))
			return text;
		text = span_between(text.at, span_end(before));
	}
}

// Of the aligned numbers the frame's address is the last: a data address or a weight comes before.
// In text that was respaced there is none, and the frame must come first.
static struct span from_last_address(struct span text)
{
	struct span found = text, rest = text;
	for (const char *gap = text.at; rest.size; gap = rest.at) {
		struct span word = span_take_word(&rest);
		if (script_is_aligned_address(gap, word))
			found = span_between(word.at, span_end(text));
	}
	return found;
}

// Cuts whatever follows the last image that is a path or a name in brackets.
static struct span cut_after_image(struct span text)
{
	const char *image = NULL, *end = span_end(text);
	for (const char *at = text.at; (at = span_find(span_between(at, end), " (")); at++) {
		if (end - at > 2 && (at[2] == '/' || at[2] == '['))
			image = at;
	}
	const char *close = image ? span_find(span_between(image, end), ") ") : NULL;
	return close ? span_between(text.at, close + 1) : text;
}

bool script_find_frame(struct span rest, bool with_image, struct script_frame *frame)
{
	struct span text = script_cut_trailers(rest);
	text.size = (size_t)(span_end(span_trim(text)) - text.at);
	text = from_last_address(cut_unlabelled_trailers(text));
	if (!script_parse_frame(text, with_image, frame))
		return false;
	return frame->has_image || !with_image ||
	       script_parse_frame(cut_after_image(text), true, frame);
}

// Whether a line is `srcline`'s "  IMAGE[OFFSET]". The image's name may hold blanks.
static bool is_place_in_image(struct span line)
{
	const char *open = span_ends(line, "]") ? memrchr(line.at, '[', line.size) : NULL;
	return open && span_starts(line, "  ") && line.at[2] != ' ' && open[-1] != ' ' &&
	       is_number(span_between(open + 1, span_end(line) - 1), 16);
}

bool script_is_annotation(struct span line)
{
	// `srccode` prints "|NUMBER CODE". `brstackinsn` prints labels and instructions behind
	// tabs.
	if ((line.size > 1 && *line.at == '|' && g_ascii_isdigit(line.at[1])) ||
	    (span_starts(line, "\t") && (span_ends(line, ":") || span_find(line, "\tinsn: "))))
		return true;
	struct span text = script_cut_trailers(line);
	if (is_place_in_image(text))
		return true;
	for (struct span word, rest = text; (word = span_take_word(&rest)).size;) {
		bool is_first = word.at == span_trim(text).at;
		// `srcline` prints "main.c:12", or "libc.so.6[2724a]" where it knows no line.
		bool is_source = is_first && !span_ends(word, ":") &&
				 (span_find(word, ":") || span_ends(word, "]"));
		bool is_physical =
			rest.size < ADDRESS_COLUMNS &&
			(is_first ? fills_address_columns(text.at, word) : is_number(word, 16));
		if (!is_source && !is_physical && !is_page_size(word) && !span_is(word, INLINED))
			return false;
	}
	return true;
}
