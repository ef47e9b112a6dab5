// Symbols from the tables of ELF files.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

// Fills the table from .symtab of the image and of its debug file, or else from .dynsym,
// MiniDebugInfo and Go's table. The names borrow from those files. Returns what libelf has
// said if it could not read them all, or NULL.
const char *elf_read_symbols(struct symbol_table *table, const struct elf_build *build);
// Does the same with only the indirect functions (ifuncs). Each lies at the code that chooses its
// implementation, which may have a name of its own too.
void elf_read_indirect_functions(struct symbol_table *table, const struct elf_build *build);

static inline bool is_stub_section(const char *name)
{
	return g_str_has_prefix(name, ".plt") || !strcmp(name, ".iplt");
}
