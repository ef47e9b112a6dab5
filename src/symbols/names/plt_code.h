// Reads the machine code of PLT stubs. Each jumps through a slot of the global offset table,
// however its linker has laid the stubs out.
#pragma once

#include "../files/elf_file.h"

struct stub_jump {
	uint64_t address; // of the stub
	uint64_t slot;
};

// Appends a struct stub_jump for all that looks like a stub in a section. It finds none unless the
// code is for x86 or AArch64.
void stub_code_find_jumps(const struct elf_file *image, struct range section, GArray *jumps);
