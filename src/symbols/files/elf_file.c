#include "elf_file.h"

#include "../common/dwarf_numbers.h"
#include "base/pages.h"
#include "io/files.h"
#include "packed_sections.h"

#include <elfutils/libdwelf.h>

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

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	do
		section->handle = elf_nextscn(file->elf, section->handle);
	while (section->handle && !gelf_getshdr(section->handle, &section->header));
	section->name = section->handle ? section_name(file, &section->header) : NULL;
	return section->handle != NULL;
}

static bool is_named(const char *actual, const char *wanted)
{
	return !strcmp(actual, wanted) ||
	       (g_str_has_prefix(actual, ".zdebug_") && !strcmp(actual + 2, wanted + 1));
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (at.header.sh_type != SHT_NOBITS && is_named(at.name, name))
			return at.handle;
	}
	return NULL;
}

uint64_t elf_file_section_address(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_file_section(file, name), &header) ? header.sh_addr : 0;
}

uint64_t elf_file_section_size(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_file_section(file, name), &header) ? header.sh_size : 0;
}

// `bytes` may be NULL.
static struct cursor in_order_of(const struct elf_file *file, GBytes *bytes)
{
	struct span span = bytes ? span_of_bytes(bytes) : span_of("");
	bool big = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	return cursor_over(span.at, span.size, big != (G_BYTE_ORDER == G_BIG_ENDIAN));
}

static struct cursor read_stored(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct cursor rest = cursor_ahead(in_order_of(file, file->bytes), offset);
	return cursor_take(&rest, size, 1);
}

static pthread_mutex_t unpacked_lock = PTHREAD_MUTEX_INITIALIZER;

// Returns the contents that the file keeps for a section. If it has none yet, it takes
// `offered`, which may be NULL. No lock is held while unpacking, so sections unpack side by side.
static GBytes *keep_unpacked(const struct elf_file *file, Elf_Scn *section, GBytes *offered)
{
	pthread_mutex_lock(&unpacked_lock);
	GBytes *kept = g_hash_table_lookup(file->unpacked, section);
	if (!kept && offered)
		g_hash_table_insert(file->unpacked, section, kept = g_steal_pointer(&offered));
	pthread_mutex_unlock(&unpacked_lock);
	g_clear_pointer(&offered, g_bytes_unref);
	return kept;
}

static bool is_packed_the_old_way(const struct elf_file *file, const GElf_Shdr *header)
{
	return g_str_has_prefix(section_name(file, header), ".zdebug_");
}

static bool is_packed(const struct elf_file *file, const GElf_Shdr *header)
{
	return header->sh_flags & SHF_COMPRESSED || is_packed_the_old_way(file, header);
}

bool elf_file_is_packed(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_file_section(file, name), &header) && is_packed(file, &header);
}

struct cursor elf_file_read_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = elf_file_section(file, name);
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header))
		return in_order_of(file, NULL);
	struct cursor stored = read_stored(file, header.sh_offset, header.sh_size);
	GBytes *bytes = keep_unpacked(file, section, NULL);
	if (bytes || !is_packed(file, &header))
		return bytes ? in_order_of(file, bytes) : stored;
	bytes = is_packed_the_old_way(file, &header)
			? section_unpack_gnu(stored)
			: section_unpack(stored, elf_file_word_size(file));
	if (file->path)
		pages_release_file(stored.at, cursor_left(&stored));
	return in_order_of(file, keep_unpacked(file, section, bytes));
}

void elf_file_replace_section(const struct elf_file *file, const char *name, GBytes *bytes)
{
	Elf_Scn *section = elf_file_section(file, name);
	hold_lock(&unpacked_lock);
	g_hash_table_insert(file->unpacked, section, bytes);
}

struct cursor elf_file_read_loaded(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr segment;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return cursor_ahead(read_stored(file, segment.p_offset, segment.p_filesz),
					    address - segment.p_vaddr);
	}
	return in_order_of(file, NULL);
}

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line") != NULL;
}

bool elf_file_is_debug_only(const struct elf_file *file)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (!strcmp(at.name, ".text"))
			return at.header.sh_type == SHT_NOBITS;
	}
	return false;
}

bool elf_file_holds_code_at(const struct elf_file *file, uint64_t address)
{
	for_each_in(const struct range, code, file->code) {
		if (address >= code->start && address < code->end)
			return true;
	}
	return false;
}

// objcopy empties the segments of a debug file. Linkers put each one at the first free offset that
// lies in its page as its address does, so that can be worked out again. It holds up to the first
// writable segment, of which the image may store only a part.
static void restore_offsets(GArray *segments)
{
	uint64_t end = 0;
	for (unsigned i = 0; i < segments->len; i++) {
		GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);
		if (segment->p_flags & PF_W) {
			g_array_set_size(segments, i);
			return;
		}
		segment->p_offset = end + (segment->p_vaddr - end) % MAX(segment->p_align, 1);
		segment->p_filesz = segment->p_memsz;
		end = segment->p_offset + segment->p_filesz;
	}
}

GArray *elf_file_segments(const struct elf_file *file)
{
	GArray *segments = array_of(GElf_Phdr);
	bool lacks_code = false;
	GElf_Phdr segment;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		lacks_code |= segment.p_flags & PF_X && segment.p_filesz < segment.p_memsz;
		g_array_append_val(segments, segment);
	}
	if (lacks_code && elf_file_is_debug_only(file))
		restore_offsets(segments);
	return segments;
}

// A JIT object is relocatable too, but gives each section of code its run-time address.
static bool is_kernel_module(const struct elf_file *file)
{
	if (file->header.e_type != ET_REL)
		return false;
	bool has_addresses = false;
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (!strcmp(at.name, ".modinfo"))
			return true;
		has_addresses |= at.header.sh_flags & SHF_EXECINSTR && at.header.sh_addr;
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
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (is_sized_by_kernel(at.name))
			return;
		if (!(at.header.sh_flags & SHF_EXECINSTR) || !(at.header.sh_flags & SHF_ALLOC) ||
		    g_str_has_prefix(at.name, ".init"))
			continue;
		uint64_t start, alignment = MAX(at.header.sh_addralign, 1);
		if (__builtin_add_overflow(end, (alignment - end % alignment) % alignment,
					   &start) ||
		    __builtin_add_overflow(start, at.header.sh_size, &end))
			return;
		g_array_index(file->code, struct range, elf_ndxscn(at.handle)) =
			(struct range){ .start = start, .end = end };
	}
}

// The linker leaves code that it discarded at address 0, where only .text may really lie.
static void place_linked_code(struct elf_file *file)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (at.header.sh_flags & SHF_EXECINSTR &&
		    at.header.sh_size <= UINT64_MAX - at.header.sh_addr &&
		    (at.header.sh_addr || !strcmp(at.name, ".text")))
			g_array_index(file->code, struct range, elf_ndxscn(at.handle)) =
				(struct range){ .start = at.header.sh_addr,
						.end = at.header.sh_addr + at.header.sh_size };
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

// DWARF 5 has its own link to a dwz file: both files have this section, with one checksum, which
// serves us as a build-id. Returns the path in it, or NULL if it is not of the kind that is wanted.
static const char *read_supplement_section(const struct elf_file *file, bool of_supplement,
					   char **checksum)
{
	struct cursor in =
		cursor_ahead(elf_file_read_section(file, ".debug_sup"), 2); // the version
	bool is_supplement = cursor_byte(&in);
	struct span path = cursor_text(in);
	cursor_skip(&in, path.size + 1);
	struct cursor sum = cursor_take(&in, cursor_uleb128(&in), 1);
	if (is_supplement != of_supplement || !cursor_left(&sum))
		return NULL;
	*checksum = hex_digits(sum.at, cursor_left(&sum));
	return path.at;
}

static void set_version(void)
{
	elf_version(EV_CURRENT);
}

void libelf_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, set_version);
}

// Takes over `bytes`. libelf writes to them only when it is asked to change the file, and it never
// is.
static bool adopt(struct elf_file *file, GBytes *bytes)
{
	libelf_start();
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
	file->unpacked = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
	if (!file->build_id)
		read_supplement_section(file, true, &file->build_id);
	place_code(file);
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	GBytes *bytes = file_map(path, &file->status, NULL);
	if (!bytes || !adopt(file, bytes))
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
	g_clear_pointer(&file->unpacked, g_hash_table_unref);
	g_free(file->build_id);
	g_free(file->path);
	*file = (struct elf_file){ 0 };
}

void elf_file_release_pages(const struct elf_file *file)
{
	if (!file->path)
		return;
	struct span mapping = span_of_bytes(file->bytes);
	pages_release_file(mapping.at, mapping.size);
}

char *elf_build_id_of(const char *path)
{
	// Whole trees are searched, so what is no ELF file is turned down without mapping it.
	struct elf_file file = { 0 };
	char *build_id =
		is_elf_file(path) && elf_file_open(&file, path) ? g_strdup(file.build_id) : NULL;
	elf_file_close(&file);
	return build_id;
}

// libelf reads a file whose section table was cut off as one that has none.
bool elf_file_is_cut_short(const struct elf_file *file)
{
	size_t count = 0;
	return file->header.e_shoff && (elf_getshdrnum(file->elf, &count) || !count);
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(file, &at);) {
		if (at.header.sh_type != SHT_PROGBITS)
			continue;
		struct range code = g_array_index(file->code, struct range, elf_ndxscn(at.handle));
		bool is_loaded_data = at.header.sh_addr && file->header.e_type != ET_REL;
		uint64_t start = code.end ? code.start : at.header.sh_addr;
		if ((!code.end && !is_loaded_data) || address < start ||
		    address - start >= at.header.sh_size)
			continue;
		struct span whole = span_of_bytes(file->bytes);
		struct cursor in = cursor_over(whole.at, whole.size, false);
		cursor_skip(&in, at.header.sh_offset);
		cursor_skip(&in, address - start);
		in = cursor_take(&in, size, 1);
		return (struct span){ (const char *)in.at, cursor_left(&in) };
	}
	return span_of("");
}

// The section holds a path, a NUL, and the bytes of a build-id.
const char *elf_file_alternate_link(const struct elf_file *file, char **build_id)
{
	struct cursor in = elf_file_read_section(file, ".gnu_debugaltlink");
	struct span path = cursor_text(in);
	cursor_skip(&in, path.size + 1);
	if (!cursor_left(&in))
		return read_supplement_section(file, false, build_id);
	*build_id = hex_digits(in.at, cursor_left(&in));
	return path.at;
}
