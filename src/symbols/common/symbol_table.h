// The sorted symbols of a Binary, whichever kind of file they were read from.
#pragma once

#include "ranges.h"
#include "symbols/binary.h"

// Anchors are the symbols by which recordings say where the kernel was loaded, and the one at
// which its code ends.
enum { ANCHOR_TEXT, ANCHOR_STEXT, ANCHOR_ETEXT, ANCHORS };

struct symbol_table {
	GStringChunk *strings;       // holds the names that no mapped file does
	struct code_symbol *symbols; // by address
	GArray *ranges;              // struct range, one for each symbol
	uint64_t anchors[ANCHORS];
	bool sizes_bind; // the symbols are an incomplete list, so none reaches past its size
};

// A symbol before aliases are settled. Of several at one address the highest preference wins.
struct candidate {
	uint64_t address, size, section_end;
	const char *name; // a candidate without one only ends the symbol before it
	const char *unit;
	uint64_t preference;
};

void symbol_table_init(struct symbol_table *table);
void symbol_table_clear(struct symbol_table *table);

// Sorts the candidates, and makes the table's symbols from them.
void symbol_table_fill(struct symbol_table *table, GArray *candidates);
// Keeps the address if the name is that of an anchor.
void symbol_table_note_anchor(struct symbol_table *table, const char *name, uint64_t address);
// Returns the address of an anchor, or 0 if the table has none of that name.
uint64_t symbol_table_anchor(const struct symbol_table *table, const char *name);

static inline const struct code_symbol *symbol_table_at(const struct symbol_table *table,
							uint32_t index)
{
	return &table->symbols[index];
}
