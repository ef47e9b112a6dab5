// objdump takes only one range of addresses, and a whole image takes it seconds. So it is given an
// ELF file with the image's addresses and symbols, in which all other code is zeros,
// which it skips. That file names no other file, so objdump reads nothing else on this host.
#pragma once

#include "symbols/disassembly.h"

// A range may end within its last instruction, so this many bytes are kept behind it.
enum { LONGEST_INSTRUCTION = 16 };

// Writes the input for `ranges`, an array of struct code_range, to a file that is open and empty.
// `with_lines` adds the debug information.
bool objdump_input_write(int fd, Binary *binary, const GArray *ranges, bool with_lines,
			 GError **error);
