// The few things that are asked of libbfd. It is not made for threads, so one lock covers all
// calls.
#pragma once

#include "symbols/binary.h"

typedef struct BfdFile BfdFile;

// Returns NULL if libbfd cannot read the file. It is never let follow a link to a debug file,
// and if `confined`, not to a dwz alternate file either.
BfdFile *bfd_file_open(const char *path, bool confined);
void bfd_file_free(BfdFile *file);

// Appends a struct code_symbol with the address and name of each PLT stub. Names go to `strings`.
void bfd_file_stubs(BfdFile *file, GArray *stubs, GStringChunk *strings);
// Returns the source line at an offset in the section of that name. Unless `calls` is NULL, a
// struct inlined_call is appended to it for each function inlined there, innermost first.
struct code_line bfd_file_line(BfdFile *file, const char *section_name, uint64_t offset,
			       GStringChunk *strings, GArray *calls);
