// The .eh_frame and .debug_frame of a build, through libdw. One thread at a time may use them.
#pragma once

#include "../files/elf_file.h"
#include "symbols/binary.h"

typedef struct UnwindTables UnwindTables;

// The build must outlive the result.
UnwindTables *unwind_tables_new(const struct elf_build *build);
void unwind_tables_free(UnwindTables *tables);

// This answers binary_unwind_rule().
UnwindRule *unwind_tables_rule(UnwindTables *tables, uint64_t address);
// This does for an offset in a generated function.
UnwindRule *unwind_generated_rule(const struct generated_function *function,
				  struct elf_machine machine, uint64_t offset);
