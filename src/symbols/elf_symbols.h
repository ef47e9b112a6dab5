// Symbols from the tables of ELF files.
#pragma once

#include "elf_file.h"
#include "table.h"

// Fills the table from .symtab of the image and of its debug file, or else from .dynsym,
// MiniDebugInfo and Go's table. The names borrow from those files.
void elf_read_symbols(struct symbol_table *table, const struct elf_build *build);
