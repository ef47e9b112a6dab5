// ELF files of any class, byte order and architecture, through libelf.
#include "internal.h"

#include "base/cursor.h"
#include "io/files.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

// Takes over `bytes`, which libelf may write to.
static bool elf_file_adopt(struct elf_file *file, GBytes *bytes)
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
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	int fd = file_open_regular(path, &file->status, NULL);
	if (fd < 0)
		return false;
	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, true, NULL); // private
	close(fd);
	if (!mapping || !elf_file_adopt(file, g_mapped_file_get_bytes(mapping)))
		return false;
	file->path = g_strdup(path);
	return true;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	g_clear_pointer(&file->bytes, g_bytes_unref);
	g_free(file->build_id);
	g_free(file->path);
	*file = (struct elf_file){ 0 };
}

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	return elf_getshdrstrndx(file->elf, &names) ? ""
						    : elf_strptr(file->elf, names, header->sh_name) ?: "";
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

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line") || elf_file_section(file, ".zdebug_line");
}

// A section of code that has a place in the address space. In a module all sections claim
// address 0, and only .text is meant by it; a JIT object gives each its run-time address.
static bool is_placed_code(const struct elf_file *file, const GElf_Shdr *header)
{
	return (header->sh_flags & SHF_EXECINSTR) &&
	       header->sh_size <= UINT64_MAX - header->sh_addr &&
	       (header->sh_addr || !strcmp(section_name(file, header), ".text"));
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    (!header.sh_addr && !is_placed_code(file, &header)) ||
		    address < header.sh_addr || address - header.sh_addr >= header.sh_size)
			continue;
		struct span whole = span_of_bytes(file->bytes);
		struct cursor in = cursor_over(whole.at, whole.size, false);
		cursor_skip(&in, header.sh_offset);
		cursor_skip(&in, address - header.sh_addr);
		in = cursor_take(&in, size, 1);
		return (struct span){ (const char *)in.at, cursor_left(&in) };
	}
	return span_of("");
}

struct span binary_code(const Binary *binary, const struct code_symbol *symbol)
{
	return elf_file_bytes_at(&binary->image, symbol->address,
				 binary->sizes_bind ? symbol->size : symbol->reach);
}

bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address)
{
	for_each_in(const GElf_Phdr, segment, binary->segments) {
		if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static void read_layout(Binary *binary)
{
	const struct elf_file *file = &binary->image;
	GElf_Phdr segment;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(binary->segments, segment);
	}
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !is_placed_code(file, &header))
			continue;
		const char *name = section_name(file, &header);
		struct range stubs = { header.sh_addr, header.sh_addr + header.sh_size, 0, NO_ID };
		if (!strcmp(name, ".text"))
			binary->text_address = header.sh_addr;
		else if (g_str_has_prefix(name, ".plt") || !strcmp(name, ".iplt"))
			g_array_append_val(binary->stub_sections, stubs);
	}
	ranges_sort(binary->stub_sections);
}

// The address range of each section, by index; empty for those that hold no placed code.
static GArray *code_sections(const struct elf_file *file)
{
	GArray *sections = g_array_set_size(array_of(struct range), 1);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		struct range range = { 0 };
		if (gelf_getshdr(section, &header) && is_placed_code(file, &header))
			range = (struct range){ .start = header.sh_addr,
						.end = header.sh_addr + header.sh_size };
		g_array_append_val(sections, range);
	}
	return sections;
}

static bool is_label(const char *name)
{
	bool maps_code = name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
			 (!name[2] || name[2] == '.' || g_str_has_prefix(name, "$xrv"));
	return !name[0] || maps_code || (name[0] == '.' && name[1] == 'L') ||
	       (name[0] == 'g' && !strcmp(name, "gcc2_compiled."));
}

// opreport's order among aliases.
static uint64_t preference(const GElf_Sym *symbol, const char *name, uint32_t position)
{
	uint64_t merit = (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 2 | (name[0] != '_') << 1 |
			 (GELF_ST_BIND(symbol->st_info) != STB_WEAK);
	return merit << 32 | (UINT32_MAX - position);
}

// On big-endian 64-bit PowerPC a function's symbol names its descriptor in .opd, whose first word
// is the code's address. The code goes by the name with a dot in front.
static void follow_descriptor(Binary *binary, const GArray *sections, struct candidate *symbol)
{
	struct span word = elf_file_bytes_at(&binary->image, symbol->address, 8);
	bool big = binary->image.header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct cursor in = cursor_over(word.at, word.size, big != (G_BYTE_ORDER == G_BIG_ENDIAN));
	symbol->address = cursor_u64(&in);
	for_each_in(const struct range, section, sections) {
		if (symbol->address >= section->start && symbol->address < section->end)
			symbol->section_end = section->end;
	}
	g_autofree char *dotted = g_strconcat(".", symbol->name, NULL);
	symbol->name = g_string_chunk_insert(binary->strings, dotted);
}

static void read_table(Binary *binary, const struct elf_file *file, Elf_Scn *table, GArray *out)
{
	GElf_Shdr header;
	Elf_Data *data = table && gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
	if (!data)
		return;
	g_autoptr(GArray) sections = code_sections(file);
	uint16_t machine = file->header.e_machine;
	const char *unit = NULL;
	GElf_Sym entry;
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
		if (type == STT_FILE)
			unit = name && *name ? name : NULL;
		if (!name || type == STT_FILE || type == STT_SECTION || is_label(name) ||
		    entry.st_shndx == SHN_UNDEF)
			continue;
		binary_note_anchor(binary, name, entry.st_value);
		if (entry.st_shndx >= MIN(sections->len, SHN_LORESERVE))
			continue;
		const struct range *section =
			&g_array_index(sections, struct range, entry.st_shndx);
		struct candidate symbol = {
			.address = entry.st_value +
				   (file->header.e_type == ET_REL ? section->start : 0),
			.size = entry.st_size,
			.section_end = section->end,
			.name = name,
			.unit = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? unit : NULL,
			.preference = preference(&entry, name, out->len),
		};
		// The low bit marks Thumb and microMIPS code.
		if (type == STT_FUNC && (machine == EM_ARM || machine == EM_MIPS))
			symbol.address &= ~(uint64_t)1;
		if (type == STT_FUNC && machine == EM_PPC64 && !section->end &&
		    file->header.e_type != ET_REL)
			follow_descriptor(binary, sections, &symbol);
		if (symbol.address >= section->start && symbol.address < symbol.section_end)
			g_array_append_val(out, symbol);
	}
}

void binary_read_elf_symbols(Binary *binary)
{
	g_autoptr(GArray) candidates = array_of(struct candidate);
	read_layout(binary);
	read_table(binary, &binary->image, elf_file_section(&binary->image, ".symtab"), candidates);
	read_table(binary, &binary->debug, elf_file_section(&binary->debug, ".symtab"), candidates);
	binary->sizes_bind = !candidates->len;
	if (binary->sizes_bind)
		read_table(binary, &binary->image, elf_file_section(&binary->image, ".dynsym"),
			   candidates);
	binary_set_symbols(binary, candidates);
}

// libelf reads a file whose section table was cut off as one that has none.
static bool is_cut_short(const struct elf_file *file)
{
	size_t count = 0;
	return file->header.e_shoff && (elf_getshdrnum(file->elf, &count) || !count);
}

Binary *binary_begin_elf(const char *path)
{
	g_autoptr(Binary) binary = binary_new();
	return elf_file_open(&binary->image, path) && !is_cut_short(&binary->image)
		       ? g_steal_pointer(&binary)
		       : NULL;
}

Binary *binary_from_elf_bytes(const void *bytes, size_t size)
{
	g_autoptr(Binary) binary = binary_new();
	if (!elf_file_adopt(&binary->image, g_bytes_new(bytes, size)))
		return NULL;
	binary_read_elf_symbols(binary);
	return g_steal_pointer(&binary);
}
