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

// A piece is one word: the offset of its last byte in the page, and below that its frame. Until the
// piece is hit, or if its frame's number is too large, that is NO_FRAME.
enum { FRAME_BITS = 20, NO_FRAME = (1 << FRAME_BITS) - 1 };

// How one page is cut. It is known by its place among the words of all cuts.
struct cut {
	uint32_t page;
	// For each CODE_BUCKET bytes: the piece in which they start, or an earlier one.
	uint8_t buckets[CODE_PAGE / CODE_BUCKET];
	uint32_t pieces[];
};

typedef struct {
	PerfImages *images;
	struct tally *tally;
	Catalog *pages;
	GArray *words;   // the cuts, end to end
	GArray *symbols; // for each word that is a piece: the index of its symbol, or NO_ID
} CodePages;

CodePages *code_pages_new(PerfImages *images, struct tally *tally);
void code_pages_free(CodePages *pages);

// Returns the cut of the page that starts at that offset. It opens the module if need be.
uint32_t code_page_cut(CodePages *pages, uint32_t module, uint64_t offset);

// Returns the frame of an offset in a page, and makes one if need be. If the page has been cut
// again, *cut changes.
uint32_t code_page_frame(CodePages *pages, uint32_t *cut, unsigned within);

static inline struct cut *code_cut_at(const CodePages *pages, uint32_t cut)
{
	return (struct cut *)&g_array_index(pages->words, uint32_t, cut);
}

static inline uint32_t *code_piece_at(struct cut *cut, unsigned within)
{
	uint32_t *piece = cut->pieces + cut->buckets[within / CODE_BUCKET];
	uint32_t least = within << FRAME_BITS;
	// The first steps are taken without branches, which could not be predicted.
	piece += *piece < least;
	piece += *piece < least;
	while (G_UNLIKELY(*piece < least))
		piece++;
	return piece;
}

// The quick part of code_page_frame(). NO_ID if that must be asked.
static inline uint32_t code_page_known_frame(const CodePages *pages, uint32_t cut, unsigned within)
{
	uint32_t frame = *code_piece_at(code_cut_at(pages, cut), within) & NO_FRAME;
	return frame == NO_FRAME ? NO_ID : frame;
}
