// One place in the browser: a command's answer, as lines with a cursor.
#pragma once

#include "answers.h"
#include "output/scroll.h"

// A row in the table of some page. Its `row` is NO_ID if there is none.
struct spot {
	const Table *table;
	row_id row;
};

#define NO_SPOT ((struct spot){ NULL, NO_ID })

typedef struct {
	Words *words;
	enum page_kind kind;
	Answer *answer;
	struct spot subject; // the row of a block, or the function of a listing
	Scroll *scroll;
	// Of a listing.
	AssemblyListing *assembly;
	struct listing_text text;
	unsigned width;
	unsigned answers; // how many there were once it was made
} Page;

// A list or a tree opens with the cursor on the row that is like `spot`. Any other page is of that
// row, and fails if there is none. The words are copied.
Page *page_new(Answers *answers, const Words *words, enum page_kind kind, struct spot spot,
	       const struct style *window, GError **error);
void page_free(Page *page);

struct spot page_selected(const Page *page);
// In a listing, the function that the selected line calls.
struct spot page_callee(const Page *page);

// As scroll_draw(). Of `window`, only the size and the colour count.
uint32_t page_draw(Page *page, Writer *out, const struct style *window);
// The command that prints it. The caller frees it.
char *page_command(const Page *page);

// A function's short name if no other has that, and else its whole one. The caller frees it.
char *name_of_function(struct spot spot);
