// The names and lines that a Go program carries for its own tracebacks, and so keeps when it is
// stripped. The layouts are those of Go 1.2, 1.16, 1.18 and 1.20.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

typedef struct GoTable GoTable;

bool is_go_program(const struct elf_file *image);
// Returns NULL if the image has no such table. The result borrows from the image, and is released
// with g_free().
GoTable *go_table_find(const struct elf_file *image);
// Does the same for a table's bytes. From Go 1.18 on, its addresses count from `text`.
GoTable *go_table_parse(struct cursor bytes, uint64_t text);

// Appends a struct candidate for each function.
void go_table_symbols(const GoTable *table, GArray *candidates);
struct code_line go_table_line(const GoTable *table, uint64_t address);
// Returns by how many bytes the function has lowered the stack pointer there; negative if that is
// unknown, or leads to no caller.
int32_t go_table_frame_size(const GoTable *table, uint64_t address);
