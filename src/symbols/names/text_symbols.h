// Symbols from text: the kernel's kallsyms or System.map, and perf's JIT maps.
#pragma once

#include "../common/symbol_table.h"

// Each fills the table, and passes over lines that it cannot use.
void kallsyms_read_symbols(struct symbol_table *table, struct span lines);
void jit_map_read_symbols(struct symbol_table *table, struct span lines);
