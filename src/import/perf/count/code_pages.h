// Finds the frame of the symbol at an offset in a module, for one thread. Each page of code that is
// hit is cut into pieces with one name each. That takes a few bytes per symbol, so the table of
// a large program fits the processor's cache, where one entry for each address would not.
#pragma once

#include "../../common/tally.h"
#include "../modules/recorded_images.h"

enum { CODE_PAGE = 4096, CODE_BUCKET = 64, RECENT_PAGES = 1 << 13 };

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
	// For each CODE_BUCKET bytes: the piece in which they start, or an earlier one.
	uint8_t buckets[CODE_PAGE / CODE_BUCKET];
	uint32_t pieces[];
};

struct recent_page {
	uint64_t number; // its address, in pages
	uint32_t tag, cut;
};

typedef struct {
	PerfImages *images;
	struct tally *tally;
	Catalog *pages;
	GArray *words;   // the cuts, end to end
	GArray *symbols; // for each word that is a piece: the index of its symbol, or NO_ID
	struct recent_page recent[RECENT_PAGES];
} CodePages;

CodePages *code_pages_new(PerfImages *images, struct tally *tally);
void code_pages_free(CodePages *pages);

// Returns the frame of an address whose page starts at `offset` in a module. It opens the module
// and makes the frame if need be. `tag` stands for the address space, and must not be 0.
uint32_t code_page_frame(CodePages *pages, uint32_t tag, uint64_t address, uint32_t module,
			 uint64_t offset);

// Neighbouring pages get neighbouring places, and so share cache lines.
static inline size_t code_recent_place(uint32_t tag, uint64_t address)
{
	// This keeps apart the same pages of different tags, and of images at round addresses.
	enum { SPREAD = 1237 };
	uint64_t page = address / CODE_PAGE;
	return (page + (page / RECENT_PAGES + tag) * SPREAD) % RECENT_PAGES;
}

static inline struct cut *code_cut_at(const CodePages *pages, uint32_t cut)
{
	return (struct cut *)&g_array_index(pages->words, uint32_t, cut);
}

static inline uint32_t *code_piece_at(struct cut *cut, unsigned within)
{
	size_t index = cut->buckets[within / CODE_BUCKET];
	uint32_t least = within << FRAME_BITS;
	// The first steps are taken without branches, which could not be predicted.
	index += cut->pieces[index] < least;
	index += cut->pieces[index] < least;
	while (G_UNLIKELY(cut->pieces[index] < least))
		index++;
	return &cut->pieces[index];
}

// The quick part of code_page_frame().
// Returns NO_FRAME unless the page is among the recent ones, and the piece has its frame.
static inline uint32_t code_recent_frame(const CodePages *pages, uint32_t tag, uint64_t address)
{
	const struct recent_page *recent = &pages->recent[code_recent_place(tag, address)];
	if (G_UNLIKELY(recent->number != address / CODE_PAGE || recent->tag != tag))
		return NO_FRAME;
	return *code_piece_at(code_cut_at(pages, recent->cut), address % CODE_PAGE) & NO_FRAME;
}
