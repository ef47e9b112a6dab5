// Unpacks the sections of an ELF file, as older versions of libelf cannot do for zstd.
#pragma once

#include "base/cursor.h"

// These take a section as it is stored. The result is empty if that is damaged.
// A section with the flag SHF_COMPRESSED, in a file whose addresses have `word_size` bytes.
GBytes *section_unpack(struct cursor stored, size_t word_size);
// A section whose name starts with ".zdebug_".
GBytes *section_unpack_gnu(struct cursor stored);
