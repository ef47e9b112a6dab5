// The parts of a Binary, shared by the files of this folder.
#pragma once

#include "symbols/binary.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <pthread.h>

struct elf_file {
	char *path; // NULL if it came from memory
	GBytes *bytes;
	Elf *elf; // NULL if there is no such file
	GElf_Ehdr header;
	struct stat status;
	char *build_id;
};

// Ranges of addresses that may nest. Sorted by start, outer ones first.
struct range {
	uint64_t start, end;
	uint32_t item;      // the owner's index for it
	uint32_t enclosing; // the nearest earlier range that is still open at `start`
};

typedef struct Lines Lines;

enum { ANCHOR_TEXT, ANCHOR_STEXT, ANCHORS };

struct Binary {
	struct elf_file image, debug;
	GStringChunk *strings;
	GArray *symbols;  // struct code_symbol, by address
	GArray *ranges;   // struct range, one for each symbol
	GArray *segments; // GElf_Phdr, the loaded ones
	uint64_t text_address, anchors[ANCHORS];
	bool sizes_bind; // the symbols are an incomplete list, so none reaches past its size

	pthread_mutex_t lock;  // guards what follows, and libelf once the binary is shared
	GArray *stubs;         // struct code_symbol, by address
	GArray *stub_sections; // struct range
	Lines *lines;
	Dwarf *frame_dwarf;
	Dwarf_CFI *eh_frame;
	bool unwind_tables_read;
};

// A symbol before aliases are settled. Of several at one address the highest preference wins.
struct candidate {
	uint64_t address, size, section_end;
	const char *name; // NULL only ends the symbol before it
	const char *unit;
	uint64_t preference;
};

Binary *binary_new(void);
// Sorts the candidates, and makes the binary's symbols from them.
void binary_set_symbols(Binary *binary, GArray *candidates);
void binary_note_anchor(Binary *binary, const char *name, uint64_t address);

// Links ranges that are already sorted.
void ranges_link(GArray *ranges);
void ranges_sort(GArray *ranges); // and link; at one start, by item
// The innermost range that holds the address, or NULL.
const struct range *ranges_find(const GArray *ranges, uint64_t address);
// Also tells for at least how many bytes the answer stays the same.
const struct range *ranges_find_run(const GArray *ranges, uint64_t address, uint64_t *length);
// The last range that starts at or before the address, or NULL.
const struct range *ranges_floor(const GArray *ranges, uint64_t address);

bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
bool elf_file_has_lines(const struct elf_file *file);
// The bytes at an address; empty if the file has none there.
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size);

// Opening in two steps lets the finder attach a debug file in between.
Binary *binary_begin_elf(const char *path);
void binary_read_elf_symbols(Binary *binary);

// Appends a struct code_symbol for each PLT stub. Called with the lock held.
void binary_read_stubs(Binary *binary);
void lines_free(Lines *lines);

// libbfd, behind one lock.
typedef struct BfdFile BfdFile;
BfdFile *bfd_file_open(const char *path);
void bfd_file_free(BfdFile *file);
// Appends address and name of each PLT stub; names go to `strings`.
void bfd_file_stubs(BfdFile *file, GArray *stubs, GStringChunk *strings);
struct code_line bfd_file_line(BfdFile *file, uint64_t address, GStringChunk *strings);
