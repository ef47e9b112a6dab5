// Finds the frame of the symbol at an offset in a module, for one thread. Each page of code that is
// hit is cut into pieces with one name each. That takes a few bytes per symbol, so the table of
// a large program fits the processor's cache, where one entry for each address would not.
#pragma once

#include "../common/tally.h"
#include "images.h"

enum { CODE_PAGE = 4096, CODE_BUCKET = 64 };

// The key of a frame.
struct site {
	uint64_t offset; // in the module, or the index of a symbol if `is_symbol`
	uint32_t module, is_symbol;
};

struct code_piece {
	uint32_t end;   // in its page
	uint32_t frame; // NO_ID until it is hit
};

typedef struct {
	PerfImages *images;
	struct tally *tally;
	Catalog *pages;
	GArray *buckets; // for each CODE_BUCKET bytes, the index of the piece in which they start
	GArray *pieces;
	GArray *symbols; // by piece: the index of its symbol, or NO_ID
} CodePages;

CodePages *code_pages_new(PerfImages *images, struct tally *tally);
void code_pages_free(CodePages *pages);

// Returns the page that starts at that offset. It opens the module if need be.
uint32_t code_page(CodePages *pages, uint32_t module, uint64_t offset);

// Returns the frame of an offset in a page, and makes one if need be.
uint32_t code_page_frame(CodePages *pages, uint32_t page, unsigned within);

// The piece that holds an offset in a page.
static inline struct code_piece *code_page_piece(const CodePages *pages, uint32_t page,
						 unsigned within)
{
	uint32_t first = g_array_index(pages->buckets, uint32_t, page + within / CODE_BUCKET);
	struct code_piece *piece = &g_array_index(pages->pieces, struct code_piece, first);
	// The first steps are taken without branches, which could not be predicted.
	piece += piece->end <= within;
	piece += piece->end <= within;
	while (G_UNLIKELY(piece->end <= within))
		piece++;
	return piece;
}
