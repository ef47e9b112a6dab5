// Split DWARF: the image keeps a skeleton of each unit with its lines, and the rest lies in a .dwo
// file, or in a .dwp package of them. libdw would open a .dwo wherever its name leads, and knows
// no packages, so it is never asked for either. One thread at a time may use these.
#pragma once

#include "dwarf_view.h"

typedef struct SplitFiles SplitFiles;
typedef struct SplitUnit SplitUnit;

// The build must outlive the result, which owns the units that are found through it.
SplitFiles *split_files_new(const struct elf_build *build);
void split_files_free(SplitFiles *files);

bool is_skeleton(Dwarf_Die *unit);
// Returns the rest of a skeleton's unit, or NULL if no file has it. Ask once for each skeleton.
// On failure *refusal is what libdw has said of a file that it could not read, or NULL.
SplitUnit *split_files_find(SplitFiles *files, Dwarf_Die *skeleton, const char **refusal);
// Appends a struct binary_part for each file in which a unit has been found.
void split_files_list(const SplitFiles *files, const char *image_path, GArray *parts);

Dwarf_Die *split_unit_root(SplitUnit *unit);
// Appends a struct range with that item for each stretch of code in a DW_AT_ranges of the unit.
void split_unit_ranges(const SplitUnit *unit, const Dwarf_Attribute *list, uint32_t item,
		       GArray *ranges);

// The sections of which a package holds a piece for each unit.
enum { SPLIT_INFO, SPLIT_ABBREV, SPLIT_STR_OFFSETS, SPLIT_RNGLISTS, SPLIT_PIECES };
// Narrows a package's sections to the pieces of one unit, by its .debug_cu_index.
bool package_select_unit(struct cursor index, uint64_t id, struct dwarf_section *sections);
