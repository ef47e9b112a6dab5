// How the finder turns the files that it found into a Binary.
#pragma once

#include "files/elf_file.h"
#include "files/search_places.h"
#include "symbols/binary.h"

// Takes over the image, finds its debug files and reads the symbols. Without `places`, which must
// outlive the result, no other file is looked for.
Binary *binary_from_elf_file(const struct elf_file *image, const struct places *places);
