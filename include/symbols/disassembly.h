// Has binutils' objdump disassemble chosen parts of a binary, all in one run. Any thread may ask.
#pragma once

#include "symbols/binary.h"

// Code from `start`, where an instruction begins, up to `end`.
struct code_range {
	uint64_t start, end;
	const char *name; // labels it, unless the file has a symbol there
};

struct objdump {
	const char *program;         // NULL for the one in PATH that suits the binary
	const GPtrArray *parameters; // further arguments; may be NULL
};

enum listed_kind { LISTED_LABEL, LISTED_INSTRUCTION, LISTED_REMARK };

// One line of objdump's, made printable.
struct listed_line {
	uint64_t address; // a remark has that of the instruction that it is about
	enum listed_kind kind;
	const char *text;
	const char *section;
};

typedef struct {
	const char *file_format; // such as "elf64-x86-64"
	GArray *lines;           // by address; lines outside the ranges mean nothing
	GStringChunk *strings;
} Disassembly;

// `ranges` holds at least one struct code_range, and the binary has the bytes of each. Fails if
// objdump is missing or fails, and then names the package that has the right one.
Disassembly *disassemble(Binary *binary, const GArray *ranges, const struct objdump *objdump,
			 GError **error);
void disassembly_free(Disassembly *disassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembly, disassembly_free)

// Returns the index of the first line at or after an address, or else the number of lines.
unsigned disassembly_find(const Disassembly *disassembly, uint64_t address);
