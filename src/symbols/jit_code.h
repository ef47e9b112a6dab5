// The bytes, source lines and unwind tables of code that a JIT compiler made. They do not change
// once read.
#pragma once

#include "common/symbol_table.h"

typedef struct Generated Generated;

// Copies the functions but for their code, unwind tables and line data, and fills the table with
// their names.
Generated *generated_new(const struct generated_function *functions, size_t count,
			 struct symbol_table *table);
void generated_free(Generated *generated);

// Returns the function whose code holds the address, without its name and lines; or NULL.
const struct generated_function *generated_function_at(const Generated *generated,
						       uint64_t address);
// These answer binary_bytes() and binary_line_at().
struct span generated_bytes(const Generated *generated, uint64_t address, uint64_t size);
struct code_line generated_line(Generated *generated, uint64_t address);
