// Tells the code of an image from what its linker dropped, as --gc-sections does with what is
// unused and every linker does with repeated C++ functions. Debug data still describes dropped
// code, at a made-up address. That is 0, 1 or -1, but gold adds the code's offset in its section,
// and so does DWARF that counts from the section's start. Dropped code may thus seem to lie over
// live code. Any thread may ask.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

// The pieces of a dropped section follow each other, with gaps of at most so many bytes.
enum { WIDEST_GAP = 4096 };

typedef struct {
	GArray *sections; // struct range
	const struct symbol_table *symbols;
} LiveCode;

// The symbols must outlive the result.
LiveCode live_code_of(const struct elf_file *file, const struct symbol_table *symbols);
void live_code_clear(LiveCode *code);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LiveCode, live_code_clear)

// Whether the range starts in a section of code. That rules out all dropped code that starts at
// the made-up address itself.
bool live_code_may_hold(const LiveCode *code, uint64_t start, uint64_t end);
// Whether a symbol starts where the range does, and one ends where it does.
bool live_code_is_confirmed(const LiveCode *code, uint64_t start, uint64_t end);
// Whether the range of a function may be live. Up to `dropped_end`, where the dropped sections of
// its unit end, it must also agree with the symbols.
bool live_code_has_function(const LiveCode *code, uint64_t start, uint64_t end,
			    uint64_t dropped_end);
