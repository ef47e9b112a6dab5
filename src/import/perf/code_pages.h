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
	Interner *pages; // (module, offset) -> whether its unnamed functions are cut apart
	GArray *buckets; // for each CODE_BUCKET bytes, the index of the piece in which they start
	GArray *pieces;
	GArray *sites; // by piece
} CodePages;

CodePages *code_pages_new(PerfImages *images, struct tally *tally);
void code_pages_free(CodePages *pages);

// Returns the page that starts at that offset. It opens the module if need be.
uint32_t code_page(CodePages *pages, uint32_t module, uint64_t offset);

// Does for code_page_frame() what is needed when a piece is first hit.
uint32_t code_page_new_frame(CodePages *pages, uint32_t page, unsigned within);

static inline const uint32_t *code_page_bucket(const CodePages *pages, uint32_t page,
					       unsigned within)
{
	return &g_array_index(pages->buckets, uint32_t, page + within / CODE_BUCKET);
}

// The piece that holds an offset, from the one that the offset's bucket names.
static inline struct code_piece *code_piece_from(const CodePages *pages, uint32_t first,
						 unsigned within)
{
	struct code_piece *piece = &g_array_index(pages->pieces, struct code_piece, first);
	// The first steps are taken without branches, which could not be predicted.
	piece += piece->end <= within;
	piece += piece->end <= within;
	while (G_UNLIKELY(piece->end <= within))
		piece++;
	return piece;
}

static inline struct code_piece *code_page_piece(const CodePages *pages, uint32_t page,
						 unsigned within)
{
	return code_piece_from(pages, *code_page_bucket(pages, page, within), within);
}

static inline uint32_t code_page_frame(CodePages *pages, uint32_t page, unsigned within)
{
	const struct code_piece *piece = code_page_piece(pages, page, within);
	if (G_UNLIKELY(piece->frame == NO_ID))
		return code_page_new_frame(pages, page, within);
	pages->tally->position++;
	return piece->frame;
}
