// Shows libdw the sections that we choose, wherever their bytes lie. That lets it read what it
// could not by itself: sections packed by zstd, a dwz file of strings alone, and one unit of a
// .dwp. It never sees a link to another file, and unpacks nothing that is not needed.
#pragma once

#include "../common/library_errors.h"
#include "../files/elf_file.h"
#include "base/progress.h"
#include "symbols/binary.h"

#include <elfutils/libdw.h>

struct dwarf_section {
	const char *name;
	struct cursor bytes; // may be empty
};

struct dwarf_view {
	Dwarf *dwarf;        // NULL if a library refuses the sections
	const char *refusal; // what it has said then
	Elf *elf;
	GString *outline; // the file that libelf reads
};

// `like` gives the class, byte order and machine. The bytes must outlive the view.
struct dwarf_view dwarf_view_open(const struct elf_file *like, const struct dwarf_section *sections,
				  size_t count);
// Does the same with the sections of a file that tell of lines and inlined calls.
struct dwarf_view dwarf_view_of_file(const struct elf_file *file);
// Has only `elf`, with those bytes as the .eh_frame at that address.
struct dwarf_view dwarf_view_of_eh_frame(struct elf_machine machine, struct span bytes,
					 uint64_t address);
// A view that is all zeros is closed already.
void dwarf_view_close(struct dwarf_view *view);

struct stored_section {
	const struct elf_file *file;
	const char *name;
	uint64_t size;
};

// Appends the sections that a view of the file has, or only those of its line tables.
void dwarf_list_sections(const struct elf_file *file, bool only_lines, GArray *sections);
// Unpacks them side by side, which makes reading them quick.
void dwarf_unpack_sections(GArray *sections, unsigned jobs, Progress *progress);
