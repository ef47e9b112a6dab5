// How the finder turns the files that it found into a Binary.
#pragma once

#include "elf_file.h"
#include "symbols/binary.h"

// Reads the symbols, and takes over the build's files.
Binary *binary_from_elf_build(const struct elf_build *build);
