// The steps by which a table is made, in order.
#pragma once

#include "analysis/table.h"

// Sets class_count, columns, classes and column_of.
bool table_find_columns(Table *table, GPtrArray *notices, GError **error);
// Sets image_of, symbol_of and disregards_applications: which things of several inputs are one.
void table_find_identities(Table *table);
// Marks as upper bounds the rows that lie on a cycle of arcs. `edges` holds caller, callee, ...
void table_mark_cycles(Table *table, const GArray *edges);
// Sets order, shown, each row's position, and which name columns are due.
void table_arrange(Table *table);

// Without pids and address ranges, and with one name for the kernel. The caller frees it.
char *image_name_of_any_run(const char *path);
// Also without directory and version. The caller frees it.
char *image_name_of_any_build(const char *path);
// These two return a prefix.
struct span symbol_name_of_any_build(const char *shown);
struct span without_parameters(struct span name);
