// Source lines and inlined calls, from DWARF. Relocatable files get theirs from libbfd, and a Go
// program without DWARF gets lines from its own table. One thread at a time may use a Lines.
#pragma once

#include "../common/symbol_table.h"
#include "../files/elf_file.h"

typedef struct Lines Lines;

// The build and the table must outlive the result. Paths are added to the table's strings.
Lines *lines_new(const struct elf_build *build, struct symbol_table *table);
void lines_free(Lines *lines);

// Appends each struct stored_section that reading ahead is likely to need.
void lines_list_sections(const Lines *lines, const struct read_ahead *how, GArray *sections);
// Reads the units that hold the addresses, which are uint64_t, on several threads.
void lines_read_ahead(Lines *lines, const GArray *addresses, const struct read_ahead *how);

// These answer binary_line_at(), binary_inlined_at(), binary_outermost_at(),
// binary_source_checksum() and binary_debug_trouble().
struct code_line lines_find(Lines *lines, uint64_t address);
void lines_find_inlined(Lines *lines, uint64_t address, GArray *calls);
struct inlined_call lines_find_outermost(Lines *lines, uint64_t address);
bool lines_find_checksum(Lines *lines, const char *path, uint8_t md5[MD5_SIZE]);
struct binary_trouble lines_trouble(const Lines *lines);

// Appends a struct binary_part for each file of split DWARF that can be found.
void lines_list_split_files(Lines *lines, const char *image_path, GArray *parts);
