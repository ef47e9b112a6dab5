// An ELF file of any class, byte order and architecture, mapped and read through libelf.
#pragma once

#include "base/cursor.h"
#include "debuginfod.h"
#include "ranges.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_file {
	Elf *elf;   // NULL if there is no such file; it then has no sections and no bytes
	char *path; // NULL if it came from memory
	GBytes *bytes;
	GElf_Ehdr header;
	struct stat status;
	char *build_id;
	// A struct range for each section, by index, says where its code is when it runs. The
	// range is empty if the section holds no code, or if its place cannot be known.
	GArray *code;
};

// The files that describe one build. Only the image is always there.
struct elf_build {
	struct elf_file image;
	struct elf_file debug;     // what was split from the image
	struct elf_file alternate; // the DWARF that dwz moved out, to share it between builds
	bool confined;             // libraries must not look for further files on this host
	char *root;                // the archive or root that holds the image, or NULL
	Debuginfod *debuginfod;    // belongs to the cache; NULL unless it was asked for
};

// These fail on what is unreadable or no ELF file, and then leave *file closed.
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_copy(struct elf_file *file, const void *bytes, size_t size);
void elf_file_close(struct elf_file *file);

// Whether the file ends before its table of sections does.
bool elf_file_is_cut_short(const struct elf_file *file);
// Returns the section of that name if its contents are in this file, or else NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
// Returns "" if there is no such section.
const char *elf_file_section_name(const struct elf_file *file, size_t index);
// Returns a cursor over that section's contents, which is empty if there are none.
struct cursor elf_file_read_section(const struct elf_file *file, const char *name);
bool elf_file_has_lines(const struct elf_file *file);
// Returns the bytes at an address, which are empty if the file has none there.
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size);

// Returns the path by which the file names its dwz alternate file, or NULL. The caller then
// frees *build_id, which that file must have.
const char *elf_file_alternate_link(const struct elf_file *file, char **build_id);
// Takes that link out of our view of the file, as libdw would follow it to anywhere on this host.
void elf_file_hide_alternate_link(struct elf_file *file);

// Returns the file that has the build's source lines, if any has.
static inline const struct elf_file *elf_build_lines(const struct elf_build *build)
{
	return elf_file_has_lines(&build->image) ? &build->image : &build->debug;
}
