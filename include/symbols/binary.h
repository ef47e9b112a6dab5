// A source of names for addresses: an ELF image with its debug file, a kallsyms listing, a JIT map
// or generated code. Any thread may ask. Results borrow from the binary, which borrows nothing from
// the Finder that opened it.
#pragma once

#include "base/cursor.h"
#include "base/progress.h"
#include "base/span.h"
#include "symbols/unwind.h"

#include <sys/stat.h>

typedef struct Binary Binary;

struct code_symbol {
	uint64_t address;
	// These two go up to UINT32_MAX, which no function reaches.
	uint32_t size;  // as stated; 0 if not
	uint32_t reach; // the distance to the next symbol, or to the end of its section
	const char *name;
	const char *unit; // ELF: the source file of a local symbol; kallsyms: the module; or NULL
};

static inline uint32_t code_size(uint64_t bytes)
{
	return (uint32_t)MIN(bytes, UINT32_MAX);
}

enum symbol_extent {
	EXTENT_STATED,  // as perf: a symbol with a size ends there
	EXTENT_TO_NEXT, // as opreport: a .symtab symbol reaches to the next one
};

struct code_line {
	const char *file; // NULL if unknown
	uint32_t number;
};

// A declaration is a number that tells a function from others of its name, and is the same for all
// its copies in one build. Other values than these stand for the place of a file-local function.
enum { DECLARATION_UNKNOWN, DECLARATION_GLOBAL };

struct inlined_call {
	const char *name;
	struct code_line declared;
	struct code_line site; // where it was inlined
	uint32_t declaration;
};

struct elf_machine {
	uint16_t number; // ELF's e_machine; EM_NONE for a listing
	bool is_64_bit, big_endian;
};

// The source line of generated code from an offset in its function, up to the next entry or the
// function's end.
struct generated_line {
	uint64_t offset;
	struct code_line line;
};

struct generated_function {
	uint64_t address, size;
	const char *name;
	struct span code;     // may be empty
	struct span eh_frame; // if this is empty, a frame pointer leads to its caller
	// Most lines are never asked for. This appends each struct generated_line, and may add to
	// `strings`. It is NULL if the function has none.
	void (*read_lines)(const struct generated_function *function, GStringChunk *strings,
			   GArray *lines);
	struct cursor line_data; // for that, as is the next
	uint64_t line_origin;
};

// Why something that was asked for may be missing: lines or inlined calls, unless it says
// otherwise.
enum debug_trouble {
	DEBUG_FINE,
	DEBUG_ABSENT,
	DEBUG_ONLY_GO_TABLE, // which has lines, but from which no inlined calls are read
	DEBUG_DAMAGED,
	DEBUG_NO_SPLIT_FILE,     // a .dwo or .dwp
	DEBUG_NO_ALTERNATE_FILE, // what dwz moved out
	DEBUG_BAD_UNWIND_TABLES, // so callers are missing
	DEBUG_BAD_SYMBOLS,       // so names are missing
	DEBUG_TROUBLES
};

struct binary_trouble {
	enum debug_trouble kind;
	// What a library has said, as in 'libdw says "invalid DWARF"', or NULL. It is never freed.
	const char *refusal;
};

// One of the files that a binary is read from.
struct binary_part {
	const char *file; // its real path
	char *place;      // the absolute path at which it would be found in an archive or root
};

// The addresses of a binary that are about to be looked up.
struct wanted_addresses {
	Binary *binary;
	GArray *addresses; // uint64_t, in any order
};

// What will be asked about them, and how to read it.
struct read_ahead {
	bool inlines; // or functions, besides lines
	unsigned jobs;
	Progress *progress; // may be NULL
};

enum { MD5_SIZE = 16 };

// Copies the bytes; NULL if they are no ELF image. Files are opened through a Finder.
Binary *binary_from_elf_bytes(const void *bytes, size_t size);
// A listing without usable lines has no symbols.
Binary *binary_from_kallsyms(struct span lines);
Binary *binary_from_jit_map(struct span lines);
// Their code, unwind tables and line data lie in `holder`, which it keeps, or else outlive it. The
// rest is copied. Functions should not overlap, so where a compiler used an address twice the
// caller gives each function a place of its own. binary_cache_adopt() can own the result.
Binary *binary_from_generated(const struct generated_function *functions, size_t count,
			      GBytes *holder, struct elf_machine machine);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

// These return the real paths of the ELF image and of its separate debug file, or NULL.
const char *binary_file(const Binary *binary);
const char *binary_debug_file(const Binary *binary);
// Returns the real path of the archive or root in which it was found, or NULL. "/" is a root too.
const char *binary_root(const Binary *binary);
// Returns a struct binary_part for the image, and then for its debug file, dwz file and split
// DWARF. Their places are those for an image at the absolute `image_path`. The array is empty
// unless the binary is an ELF file. The caller frees it, and that frees the places.
GArray *binary_parts(Binary *binary, const char *image_path);
// Returns the whole ELF image, which is empty for any other binary.
struct span binary_image_bytes(const Binary *binary);
// Returns the name that the image gives for its debug file, or NULL.
const char *binary_debug_link(const Binary *binary);
struct elf_machine binary_machine(const Binary *binary);
// Returns the build-id in hex, or NULL if there is none.
const char *binary_build_id(const Binary *binary);
// Returns the status that its file had when it was opened.
const struct stat *binary_status(const Binary *binary);

// Translates a file offset through the program headers.
bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address);
// Returns the address of .text. A kernel module's addresses count from where it is loaded.
uint64_t binary_text_address(const Binary *binary);
// Finds _text or _stext, by which recordings place the kernel, or _etext.
bool binary_anchor(const Binary *binary, const char *name, uint64_t *address);

size_t binary_symbol_count(const Binary *binary);
// Saves memory once the names that are wanted have been read. All stays valid.
void binary_release_pages(const Binary *binary);
// The index of the symbol that holds an address, or NO_ID. PLT stubs are not among them.
uint32_t binary_find_symbol(const Binary *binary, uint64_t address, enum symbol_extent extent);
// Does the same by EXTENT_STATED, and tells for at least how many bytes the name stays the same.
// `near` may be NULL. A caller that steps from run to run saves searches by keeping a number there,
// which starts as NO_ID.
uint32_t binary_find_run(const Binary *binary, uint64_t address, uint32_t *near, uint64_t *length);
// Whether it is an ELF image for which no .symtab was found, so that functions may have no symbol.
bool binary_is_stripped(const Binary *binary);
// Finds the function that holds an address by the unwind tables, and tells for at least how many
// bytes the answer stays the same. It has no name unless a symbol starts where it does. The first
// call reads the tables, so ask only where there is neither a symbol nor a stub.
bool binary_find_function(Binary *binary, uint64_t address, struct code_symbol *function,
			  uint64_t *length);
// Returns for at least how many bytes from there file offsets translate to addresses alike.
uint64_t binary_same_segment_for(const Binary *binary, uint64_t offset);
const struct code_symbol *binary_symbol(const Binary *binary, uint32_t index);
// Returns the PLT stub that holds the address, or NULL.
const struct code_symbol *binary_stub_at(Binary *binary, uint64_t address);
// The bytes of the symbol, PLT stub or unnamed function that starts at an address. Empty if the
// file does not hold them.
struct span binary_code_at(Binary *binary, uint64_t address);
// Returns `size` bytes from an address on. They are empty if the binary does not hold them all.
struct span binary_bytes(const Binary *binary, uint64_t address, uint64_t size);

bool binary_has_dwarf(const Binary *binary);
// Without DWARF, lines may still come from Go's own table or from a runtime's log.
bool binary_may_have_lines(const Binary *binary);
struct code_line binary_line_at(Binary *binary, uint64_t address);
// Appends a struct inlined_call for each function inlined at the address, innermost first.
void binary_inlined_at(Binary *binary, uint64_t address, GArray *calls);
// Describes the function that holds the address and is not inlined there. It has no site, and is
// all zeros if the debug data does not know it.
struct inlined_call binary_outermost_at(Binary *binary, uint64_t address);
// Tells what those three, the symbols and the unwind rules have run into so far.
struct binary_trouble binary_debug_trouble(Binary *binary);
// Reads on several threads what those two will need for each struct wanted_addresses. That makes
// them quick, and changes none of their answers.
void binaries_read_ahead(const GArray *wanted, const struct read_ahead *how);

// These take the file of a struct code_line that this binary has handed out.
// Gives the sum that the compiler noted for the file. Only DWARF 5 has them, and gcc writes none.
bool binary_source_checksum(Binary *binary, const char *path, uint8_t md5[MD5_SIZE]);
// Returns the path of a copy from debuginfod if that was asked for, or NULL. The caller frees it.
char *binary_fetch_source(const Binary *binary, const char *path);

// Returns NULL where nothing leads to a caller. This is slow enough to be worth caching.
UnwindRule *binary_unwind_rule(Binary *binary, uint64_t address);
