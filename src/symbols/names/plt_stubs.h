// Names for PLT stubs, which no symbol table lists.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

// Returns the sorted ranges of the sections that hold stubs. The caller frees the array.
GArray *stubs_find_sections(const struct elf_file *image);
// Returns a struct code_symbol for each stub in those sections, by address. The caller frees the
// array, and the names are added to the table's strings.
GArray *stubs_read(const struct elf_build *build, const GArray *sections,
		   struct symbol_table *table);
