// Finds the files that hold what was stripped from an image.
#pragma once

#include "elf_file.h"
#include "search_places.h"

// Gives a build that has only its image the richest debug file or unstripped copy that matches it,
// the dwz file that goes with that, and the MiniDebugInfo inside the image if it is needed.
void debug_files_attach(struct elf_build *build);

// Appends a struct binary_part for the debug file and the dwz file, if the build has them.
void debug_files_list(const struct elf_build *build, const char *image_path, GArray *parts);
