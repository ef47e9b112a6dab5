// The lines of `perf script` text. Whichever fields -F picks, perf prints them in one order:
//
//   COMMAND PID/TID [CPU] MISC DATE TIME: PERIOD EVENT: DETAILS FRAME TRAILERS
//
// That line is the sample's header. DETAILS are a tracepoint's text, a data address and the like;
// TRAILERS are registers, branch stacks and instruction bytes. With a call chain, the header ends
// before FRAME, each frame has a line that starts with a tab, and the trailers have the last line.
//
// All spans borrow from the line.
#pragma once

#include "model/names.h"
#include "model/profile.h"

enum script_field {
	FIELD_COMMAND = 1 << 0,
	FIELD_THREAD = 1 << 1,
	FIELD_CPU = 1 << 2,
	FIELD_MISC = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	ALL_FIELDS = (1 << 7) - 1,
	// These end in a colon, so a line that has one is known for a header by its looks.
	MARKED_FIELDS = FIELD_TIME | FIELD_EVENT,
};

struct script_header {
	unsigned fields;     // enum script_field: those that the line has
	struct span command; // empty if there is none
	struct span event;   // UNKNOWN_EVENT if there is none
	struct span rest;    // what follows the fields, with the blanks before it
	int32_t pid, tid, cpu;
	uint64_t time;   // in nanoseconds
	uint64_t period; // 1 if there is none
};

// Splits any line into the fields that it seems to have. Words of a command can look like a time, a
// thread id, a period or misc flags; they are read as such only if `expected` has that field.
void script_split_header(struct span line, unsigned expected, struct script_header *header);

// ADDRESS [SYMBOL[+0xOFFSET]] [(IMAGE[+0xOFFSET]) or (inlined)]
struct script_frame {
	uint64_t address;
	struct span symbol, image; // without their offsets; either may be empty
	bool has_image, has_offset, is_inlined;
};

#define UNKNOWN_SYMBOL "[unknown]"

// Whether a frame is in the kernel itself, and not in a program that is named like it.
bool script_is_in_kernel(const struct script_frame *frame);

// A line of a call chain. Unless `with_image`, final parentheses belong to the symbol.
bool script_parse_frame(struct span line, bool with_image, struct script_frame *frame);
// The frame in the `rest` of a header, for a sample without a call chain.
bool script_find_frame(struct span rest, bool with_image, struct script_frame *frame);

// Whether a line only adds to the frame or sample above: a source line, source code or trailers.
bool script_is_annotation(struct span line);
// What precedes the trailers, if there are any.
struct span script_cut_trailers(struct span text);

// perf right-aligns an address in 16 columns, behind a blank.
enum { ADDRESS_COLUMNS = 16 };

static inline bool is_number(struct span word, unsigned base)
{
	uint64_t number;
	return span_to_number(word, base, &number);
}

// Whether a word is an address that ends those columns, if they start right at `start`.
static inline bool fills_address_columns(const char *start, struct span word)
{
	return span_end(word) - start == ADDRESS_COLUMNS && is_number(word, 16);
}

// Whether a word is such an address, with the blank before it. All its blanks begin at `gap`.
bool script_is_aligned_address(const char *gap, struct span word);

// What all samples of one text have in common.
struct script_layout {
	unsigned fields;       // enum script_field: those that every header has
	bool has_chains;       // frames have lines of their own
	bool tabs_mark_frames; // as perf prints them, unless the text was indented or respaced
			       // since
	bool has_frames, has_images;
	bool has_offsets; // behind every symbol
	struct script_header first;
};

// Works out the layout from the start of a text. False if that is no `perf script` text.
bool script_find_layout(struct span head, struct script_layout *layout);

// Takes the lines of records off the front of a text, with comments between them, up to the first
// that may be a sample. Returns whether there were any.
bool script_skip_records(struct span *text);

enum script_line {
	LINE_SAMPLE,   // a sample's header
	LINE_DEFERRED, // the header of user frames that belong to earlier samples; see deferred.h
	LINE_RECORD,   // the header of something else, such as a mapping or a context switch
	LINE_OTHER,
};

// Sets *header, unless the result is LINE_OTHER.
enum script_line script_classify(const struct script_layout *layout, struct span line,
				 struct script_header *header);
// As script_parse_frame(), but refuses lines that only resemble the layout's frames.
bool script_chain_frame(const struct script_layout *layout, struct span line,
			struct script_frame *frame);
// Whether a line that has no newline lacks a part that the layout's lines have.
bool script_is_cut_short(const struct script_layout *layout, struct span line);
// Whether a line is blank or a comment.
bool script_is_remark(struct span line);

// The cookie in a line of the kind LINE_DEFERRED, or 0.
uint64_t script_deferred_cookie(struct span line);

// With only fields such as `ip,sym`, a call chain's header is empty, or a data address at most.
static inline bool script_has_blank_headers(const struct script_layout *layout)
{
	return layout->has_chains && !layout->fields;
}
