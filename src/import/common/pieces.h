// Reads a large text on all threads, a piece at a time, without ever holding it whole.
#pragma once

#include "tally.h"

struct piece {
	struct span rest;       // what is still to be read
	bool is_last;           // of the input
	uint64_t lines;         // how many were taken so far
	uint64_t strange_lines; // how many of them were not understood
	uint64_t first_strange; // the number of the first such line, within the piece
	bool too_deep; // set by the parser at a stack past the limit, which ends the import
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
	// Whether a piece may begin with this line. `below` is the text after it, as far as it was
	// read. NULL if any line will do.
	bool (*starts_item)(const void *importer, struct span line, struct span below);
	// Reads one piece into the tally of that worker. Several calls run at once.
	void (*parse)(void *importer, unsigned worker, struct piece *piece);
};

// Lines that were not understood earn one warning.
bool read_pieces(struct import *import, Stream *stream, Tallies *tallies,
		 const struct text_format *format, void *importer, GError **error);

// The complete lines of a stream's head.
struct span whole_lines(struct span head);
