// An ELF file of any class, byte order and architecture, mapped and read through libelf.
#pragma once

#include "../common/ranges.h"
#include "base/cursor.h"

#include <gelf.h>
#include <sys/stat.h>

struct places; // see search_places.h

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
	GHashTable *unpacked; // Elf_Scn -> the GBytes of a section that was unpacked or replaced
};

// The files that describe one build. Only the image is always there.
struct elf_build {
	struct elf_file image;
	struct elf_file debug;       // what was split from the image
	struct elf_file alternate;   // the DWARF that dwz moved out, to share it between builds
	struct elf_file mini;        // MiniDebugInfo
	const struct places *places; // where more may be looked for; NULL if the image has no path
};

// Readies libelf, once for all threads. Opening a file does that too.
void libelf_start(void);

// These fail on what is unreadable or no ELF file, and then leave *file closed.
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_copy(struct elf_file *file, const void *bytes, size_t size);
void elf_file_close(struct elf_file *file);

// Pages that have been read count as our memory, and the kernel maps many more around each. This
// lets go of them, until they are read again.
void elf_file_release_pages(const struct elf_file *file);

// Returns the build-id of the file at a path, or NULL. The caller frees it.
char *elf_build_id_of(const char *path);

// A section on a walk: for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);)
struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

// Moves on to the next section whose header can be read. The file may be closed.
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

// Whether the file ends before its table of sections does.
bool elf_file_is_cut_short(const struct elf_file *file);
// Returns the section of that name if its contents are in this file, or else NULL. A ".debug_"
// section is also found under the name ".zdebug_", which it has when it is packed in the old way.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
// Returns "" if there is no such section.
const char *elf_file_section_name(const struct elf_file *file, size_t index);
// These return 0 if there is no such section. The size is as stored.
uint64_t elf_file_section_address(const struct elf_file *file, const char *name);
uint64_t elf_file_section_size(const struct elf_file *file, const char *name);
bool elf_file_is_packed(const struct elf_file *file, const char *name);
// Returns a section's contents, unpacked if they are packed by zlib or zstd. They are empty if
// there are none, or if they are damaged. Any thread may ask.
struct cursor elf_file_read_section(const struct elf_file *file, const char *name);
// From now on, reading the section gives these bytes, which it takes over. No cursor over the
// section may be in use.
void elf_file_replace_section(const struct elf_file *file, const char *name, GBytes *bytes);
// Returns what is loaded from an address on to the end of its segment.
struct cursor elf_file_read_loaded(const struct elf_file *file, uint64_t address);
bool elf_file_has_lines(const struct elf_file *file);
// Whether it describes code that it does not hold.
bool elf_file_is_debug_only(const struct elf_file *file);
bool elf_file_holds_code_at(const struct elf_file *file, uint64_t address);
// Returns the GElf_Phdr of each loaded segment, with the offsets that they have in the image even
// if this is its debug file. The caller frees the array.
GArray *elf_file_segments(const struct elf_file *file);
// Returns the bytes at an address, which are empty if the file has none there.
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size);

// Returns the path by which the file names its dwz alternate file, or NULL. The caller then
// frees *build_id, which that file must have.
const char *elf_file_alternate_link(const struct elf_file *file, char **build_id);

static inline size_t elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

// Returns the file that has the build's source lines, if any has.
static inline const struct elf_file *elf_build_lines(const struct elf_build *build)
{
	return elf_file_has_lines(&build->image) ? &build->image : &build->debug;
}

// Does the same for .debug_frame.
static inline const struct elf_file *elf_build_debug_frame(const struct elf_build *build)
{
	return elf_file_section(&build->image, ".debug_frame") ? &build->image : &build->debug;
}
