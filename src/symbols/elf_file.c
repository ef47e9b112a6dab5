#include "elf_file.h"

#include "io/files.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <unistd.h>

#define ALTERNATE_LINK ".gnu_debugaltlink"

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

const char *elf_file_section_name(const struct elf_file *file, size_t index)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_getscn(file->elf, index), &header) ? section_name(file, &header)
								   : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(section_name(file, &header), name))
			return section;
	}
	return NULL;
}

struct cursor elf_file_read_section(const struct elf_file *file, const char *name)
{
	const Elf_Data *data = elf_getdata(elf_file_section(file, name), NULL);
	bool big = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	return cursor_over(data ? data->d_buf : NULL, data && data->d_buf ? data->d_size : 0,
			   big != (G_BYTE_ORDER == G_BIG_ENDIAN));
}

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line") || elf_file_section(file, ".zdebug_line");
}

// A JIT object is relocatable too, but gives each section of code its run-time address.
static bool is_kernel_module(const struct elf_file *file)
{
	if (file->header.e_type != ET_REL)
		return false;
	bool has_addresses = false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (!strcmp(section_name(file, &header), ".modinfo"))
			return true;
		has_addresses |= header.sh_flags & SHF_EXECINSTR && header.sh_addr;
	}
	return !has_addresses;
}

// On some architectures the kernel fills these sections with stubs as it loads a module.
static bool is_sized_by_kernel(const char *name)
{
	return !strcmp(name, ".plt") || !strcmp(name, ".stubs") ||
	       !strcmp(name, ".text.ftrace_trampoline");
}

// The kernel lays a module's sections of code end to end in the order of the file, each at its
// own alignment. Code that only runs once, to initialize, goes elsewhere.
static void place_module_code(struct elf_file *file)
{
	uint64_t end = 0;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		const char *name = section_name(file, &header);
		if (is_sized_by_kernel(name))
			return;
		if (!(header.sh_flags & SHF_EXECINSTR) || !(header.sh_flags & SHF_ALLOC) ||
		    g_str_has_prefix(name, ".init"))
			continue;
		uint64_t start, alignment = MAX(header.sh_addralign, 1);
		if (__builtin_add_overflow(end, (alignment - end % alignment) % alignment,
					   &start) ||
		    __builtin_add_overflow(start, header.sh_size, &end))
			return;
		g_array_index(file->code, struct range, elf_ndxscn(section)) =
			(struct range){ .start = start, .end = end };
	}
}

// The linker leaves code that it discarded at address 0, where only .text may really lie.
static void place_linked_code(struct elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_size <= UINT64_MAX - header.sh_addr &&
		    (header.sh_addr || !strcmp(section_name(file, &header), ".text")))
			g_array_index(file->code, struct range, elf_ndxscn(section)) =
				(struct range){ .start = header.sh_addr,
						.end = header.sh_addr + header.sh_size };
	}
}

static void place_code(struct elf_file *file)
{
	file->code = array_of(struct range);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		g_array_set_size(file->code, (unsigned)elf_ndxscn(section) + 1);
	if (is_kernel_module(file))
		place_module_code(file);
	else
		place_linked_code(file);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

// Takes over `bytes`, which libelf may write to.
static bool adopt(struct elf_file *file, GBytes *bytes)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);
	struct span data = span_of_bytes(bytes);
	file->bytes = bytes;
	file->elf = span_starts(data, ELFMAG) ? elf_memory((char *)data.at, data.size) : NULL;
	if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
		elf_file_close(file);
		return false;
	}
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
	file->build_id = size > 0 ? hex_digits(id, (size_t)size) : NULL;
	place_code(file);
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	int fd = file_open_regular(path, &file->status, NULL);
	if (fd < 0)
		return false;
	// The mapping is writable but private, so no change reaches the file.
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, true, &error);
	close(fd);
	if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
		g_error("out of memory");
	if (!mapping || !adopt(file, g_mapped_file_get_bytes(mapping)))
		return false;
	file->path = g_strdup(path);
	return true;
}

bool elf_file_copy(struct elf_file *file, const void *bytes, size_t size)
{
	return adopt(file, g_bytes_new(bytes, size));
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	g_clear_pointer(&file->bytes, g_bytes_unref);
	g_clear_pointer(&file->code, g_array_unref);
	g_free(file->build_id);
	g_free(file->path);
	*file = (struct elf_file){ 0 };
}

// libelf reads a file whose section table was cut off as one that has none.
bool elf_file_is_cut_short(const struct elf_file *file)
{
	size_t count = 0;
	return file->header.e_shoff && (elf_getshdrnum(file->elf, &count) || !count);
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS)
			continue;
		struct range code = g_array_index(file->code, struct range, elf_ndxscn(section));
		bool is_loaded_data = header.sh_addr && file->header.e_type != ET_REL;
		uint64_t start = code.end ? code.start : header.sh_addr;
		if ((!code.end && !is_loaded_data) || address < start ||
		    address - start >= header.sh_size)
			continue;
		struct span whole = span_of_bytes(file->bytes);
		struct cursor in = cursor_over(whole.at, whole.size, false);
		cursor_skip(&in, header.sh_offset);
		cursor_skip(&in, address - start);
		in = cursor_take(&in, size, 1);
		return (struct span){ (const char *)in.at, cursor_left(&in) };
	}
	return span_of("");
}

// The section holds a path, a NUL, and the bytes of a build-id.
const char *elf_file_alternate_link(const struct elf_file *file, char **build_id)
{
	struct cursor in = elf_file_read_section(file, ALTERNATE_LINK);
	struct span path = cursor_text(in);
	cursor_skip(&in, path.size + 1);
	if (!cursor_left(&in))
		return NULL;
	*build_id = hex_digits(in.at, cursor_left(&in));
	return path.at;
}

// libdw knows a section by its name, and takes a leading ".z" or a trailing ".dwo" for a variant.
void elf_file_hide_alternate_link(struct elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    strstr(section_name(file, &header), "gnu_debugaltlink")) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
}
