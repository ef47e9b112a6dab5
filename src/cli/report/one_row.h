// --row, which names one row of a table: by its whole or its short name, and with " #N" behind that
// the Nth of the rows that have it.
#pragma once

#include "analysis/table.h"

// Lets the table show that row and no other.
bool keep_one_row(const Table *table, const char *name, GError **error);
// The name for which keep_one_row() takes this row. The caller frees it.
char *name_of_one_row(const Table *table, row_id row);
