// Reads a large text on all threads, a piece at a time, without ever holding it whole.
#pragma once

#include "tally.h"

struct piece {
	struct span rest;
	uint64_t lines; // taken so far
	uint64_t strange_lines, first_strange;
	bool too_deep;
};

static inline bool piece_next_line(struct piece *piece, struct span *line)
{
	piece->lines += piece->rest.size > 0;
	return span_take_line(&piece->rest, line);
}

// Notes that the piece's line of that number was not understood.
static inline void piece_reject_line(struct piece *piece, uint64_t number)
{
	piece->first_strange = piece->strange_lines++ ? piece->first_strange : number;
}

struct text_format {
	const char *name; // as in "is not ..."
	// Whether a piece may begin with this line.
	bool (*starts_item)(struct span line);
	void (*parse)(void *importer, unsigned worker, struct piece *piece);
};

// Lines that were not understood earn one warning.
bool read_pieces(struct import *import, Stream *stream, Tallies *tallies,
		 const struct text_format *format, void *importer, GError **error);

// The complete lines of a stream's head.
struct span whole_lines(struct span head);
