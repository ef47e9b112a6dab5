// Finds lines in .debug_line alone. Usually the units' entries say which table holds an address,
// but those are ten times as large, and where they are packed they can only be unpacked whole.
#pragma once

#include "line_table.h"
#include "symbols/binary.h"

typedef struct BareTables BareTables;

// Runs through all tables on several threads. Returns NULL if any of the addresses, which are
// uint64_t, needs the entries. What is given must outlive the result.
BareTables *bare_tables_new(const struct line_sections *sections, const LiveCode *code,
			    const GArray *addresses, const struct read_ahead *how);
void bare_tables_free(BareTables *tables);

// Sets *table to the one that holds an address, or to NULL. Fails if only the entries can tell.
bool bare_tables_find(BareTables *tables, uint64_t address, LineTable **table);
