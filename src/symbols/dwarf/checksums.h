// The sums that line tables state of source files, by path.
#pragma once

#include "line_table.h"

typedef struct Checksums Checksums;

// Paths are added to `strings`.
Checksums *checksums_new(GStringChunk *strings);
void checksums_free(Checksums *checksums);

// Its files are looked at only once a sum is asked for. For `directory`, see line_table_file().
void checksums_add_table(Checksums *checksums, LineTable *table, const char *directory);
bool checksums_find(Checksums *checksums, const char *path, uint8_t md5[MD5_SIZE]);
