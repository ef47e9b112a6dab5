// The MD5 sums of source files in a DWARF 5 line table, which libdw does not hand out.
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

// Reads the sum of the file with that index. `table` starts at the line table's header.
bool line_table_checksum(struct cursor table, uint64_t file, uint8_t md5[MD5_SIZE]);
