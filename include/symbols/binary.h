// A source of names for addresses: an ELF image with its debug file, a kallsyms listing or a JIT
// map. Any thread may ask. Results borrow from the binary.
#pragma once

#include "base/span.h"
#include "symbols/unwind.h"

#include <sys/stat.h>

typedef struct Binary Binary;

struct code_symbol {
	uint64_t address;
	uint64_t size;  // as stated; 0 if not
	uint64_t reach; // the distance to the next symbol, or to the end of its section
	const char *name;
	const char *unit; // ELF: the source file of a local symbol; kallsyms: the module; or NULL
};

enum symbol_extent {
	EXTENT_STATED,  // as perf: a symbol with a size ends there
	EXTENT_TO_NEXT, // as opreport: a .symtab symbol reaches to the next one
};

struct code_line {
	const char *file; // NULL if unknown
	uint32_t number;
};

struct inlined_call {
	const char *name;
	struct code_line declared;
	struct code_line site; // where it was inlined
};

// Copies the bytes; NULL if they are no ELF image. Files are opened through a Finder.
Binary *binary_from_elf_bytes(const void *bytes, size_t size);
// A listing without usable lines has no symbols.
Binary *binary_from_kallsyms(struct span lines);
Binary *binary_from_jit_map(struct span lines);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

// Returns the build-id in hex, or NULL if there is none.
const char *binary_build_id(const Binary *binary);
// Returns the status that its file had when it was opened.
const struct stat *binary_status(const Binary *binary);

// Translates a file offset through the program headers.
bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address);
// Returns the address of .text. A kernel module's addresses count from where it is loaded.
uint64_t binary_text_address(const Binary *binary);
// Finds _text or _stext, by which recordings place the kernel.
bool binary_anchor(const Binary *binary, const char *name, uint64_t *address);

size_t binary_symbol_count(const Binary *binary);
// The index of the symbol that holds an address, or NO_ID. PLT stubs are not among them.
uint32_t binary_find_symbol(const Binary *binary, uint64_t address, enum symbol_extent extent);
// Does the same by EXTENT_STATED, and tells for at least how many bytes the name stays the same.
uint32_t binary_find_run(const Binary *binary, uint64_t address, uint64_t *length);
// Returns for at least how many bytes from there file offsets translate to addresses alike.
uint64_t binary_same_segment_for(const Binary *binary, uint64_t offset);
const struct code_symbol *binary_symbol(const Binary *binary, uint32_t index);
// Returns the PLT stub that holds the address, or NULL.
const struct code_symbol *binary_stub_at(Binary *binary, uint64_t address);
// The bytes of the symbol or PLT stub that starts at an address. Empty if the file does not hold
// them.
struct span binary_code_at(Binary *binary, uint64_t address);

struct code_line binary_line_at(Binary *binary, uint64_t address);
// Appends a struct inlined_call for each function inlined at the address, innermost first.
void binary_inlined_at(Binary *binary, uint64_t address, GArray *calls);

// Returns NULL where the binary has no rule. This is slow enough to be worth caching.
UnwindRule *binary_unwind_rule(Binary *binary, uint64_t address);
