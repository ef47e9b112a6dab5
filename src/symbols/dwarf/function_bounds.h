// What .eh_frame and .debug_frame tell besides their rules: where each function lies. These
// tables survive stripping.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

// Returns a sorted struct range for each function that the tables describe. The caller frees it.
GArray *function_bounds_read(const struct elf_build *build);
// Linkers leave dropped code in .debug_frame, where libdw would take it for the live code that it
// overlaps. If there is any such, this replaces the section. Call it before the section is used.
void debug_frame_hide_dropped(const struct elf_build *build, const struct symbol_table *symbols);
// Tells whether libdw refuses one of the tables.
struct binary_trouble frame_tables_check(const struct elf_build *build);
