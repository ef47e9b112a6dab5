// Where functions start and end, by the tables that describe how to unwind them. These tables
// survive stripping.
#pragma once

#include "elf_file.h"

// Returns a sorted struct range for each function in .eh_frame or .debug_frame. The caller frees
// the array.
GArray *function_bounds_read(const struct elf_build *build);
