#include "objdump_input.h"

#include "../files/elf_file.h"
#include "io/files.h"

enum {
	// Generated functions that are closer than this share a section. objdump sorts all
	// symbols anew for each section, so there should be few.
	SHARED_GAP = 1 << 16,
	ALIGNMENT = 8,
};

typedef struct {
	Elf *elf;
	struct elf_file image, debug; // closed where there is no such file
	GArray *ranges;               // sorted by their starts
	GString *strings;             // the names of symbols and of sections
	GPtrArray *buffers;           // what libelf's sections borrow
	GArray *code;                 // a struct range for each section that is to be disassembled
	uint64_t room;                // how many more bytes may be copied
} ObjdumpInput;

static void objdump_input_clear(ObjdumpInput *input)
{
	elf_end(input->elf);
	elf_file_close(&input->image);
	elf_file_close(&input->debug);
	g_array_unref(input->ranges);
	g_string_free(input->strings, true);
	g_ptr_array_unref(input->buffers);
	g_array_unref(input->code);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ObjdumpInput, objdump_input_clear)

static uint32_t add_string(ObjdumpInput *input, const char *text)
{
	size_t offset = input->strings->len;
	g_string_append_len(input->strings, text, (gssize)strlen(text) + 1);
	return (uint32_t)offset;
}

static char *new_buffer(ObjdumpInput *input, size_t size)
{
	char *buffer = g_malloc0(size + 1);
	g_ptr_array_add(input->buffers, buffer);
	return buffer;
}

static Elf_Data *add_data(Elf_Scn *section, Elf_Type type, struct span bytes)
{
	Elf_Data *data = elf_newdata(section);
	if (!data)
		g_error("out of memory");
	data->d_buf = (void *)bytes.at;
	data->d_size = bytes.size;
	data->d_type = type;
	data->d_align = 1;
	return data;
}

// A section of type SHT_NOBITS has the size in its header, and no bytes.
static Elf_Scn *add_section(ObjdumpInput *input, const char *name, GElf_Shdr header,
			    struct span bytes)
{
	Elf_Scn *section = elf_newscn(input->elf);
	if (!section)
		g_error("out of memory");
	header.sh_name = add_string(input, name);
	header.sh_addralign = ALIGNMENT;
	header.sh_flags &= ~(GElf_Xword)(SHF_GROUP | SHF_LINK_ORDER);
	gelf_update_shdr(section, &header);
	add_data(section, ELF_T_BYTE,
		 header.sh_type == SHT_NOBITS ? (struct span){ NULL, header.sh_size } : bytes);
	return section;
}

// The sections of a damaged file may overlap, and so add up to any size. `room` bounds that.
static struct span take_contents(ObjdumpInput *input, Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	if (!data || !data->d_buf || data->d_size > input->room)
		return span_of("");
	input->room -= data->d_size;
	return (struct span){ data->d_buf, data->d_size };
}

static void note_code(ObjdumpInput *input, Elf_Scn *section, uint64_t start, uint64_t size)
{
	struct range code = { .start = start,
			      .end = start + size,
			      .item = (uint32_t)elf_ndxscn(section) };
	g_array_append_val(input->code, code);
}

// Returns a copy of the code at `start` with zeros outside the ranges, or NULL if none is in it.
static const char *wanted_code(ObjdumpInput *input, uint64_t start, struct span code)
{
	char *copy = NULL;
	for_each_in(const struct code_range, range, input->ranges) {
		if (range->end <= start || range->start >= start + code.size)
			continue;
		uint64_t first = MAX(range->start, start) - start;
		uint64_t end = MIN(range->end - start + LONGEST_INSTRUCTION, code.size);
		copy = copy ?: new_buffer(input, code.size);
		memcpy(copy + first, code.at + first, end - first);
	}
	return copy;
}

// A section without wanted code becomes data, which objdump passes over.
static void copy_code(ObjdumpInput *input, Elf_Scn *section, const char *name, GElf_Shdr header)
{
	struct range place = g_array_index(input->image.code, struct range, elf_ndxscn(section));
	struct span code = take_contents(input, section);
	const char *wanted = place.end ? wanted_code(input, place.start, code) : NULL;
	// In a kernel module every section is at 0 until it is given its place.
	header.sh_addr = place.end ? place.start : header.sh_addr;
	header.sh_flags &= wanted ? UINT64_MAX : ~(GElf_Xword)SHF_EXECINSTR;
	// objdump reads the stubs to find their names.
	bool has_stubs = strstr(name, "plt") || !strcmp(name, ".glink");
	if (!wanted && !has_stubs)
		header.sh_type = SHT_NOBITS;
	Elf_Scn *copy = add_section(input, name, header,
				    has_stubs ? code : (struct span){ wanted, code.size });
	if (wanted)
		note_code(input, copy, place.start, code.size);
}

static bool is_debug_section(const char *name)
{
	return g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_");
}

// Notes are left out, as a build-id would lead objdump to this host's debug files. Types from
// SHT_LOOS up tell which instructions the processor has.
static bool is_kept(const struct elf_file *image, size_t index, bool with_lines)
{
	GElf_Shdr header;
	if (!gelf_getshdr(elf_getscn(image->elf, index), &header))
		return false;
	// Relocations that are not loaded go with the section that they apply to.
	if ((header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
	    !(header.sh_flags & SHF_ALLOC)) {
		index = header.sh_info;
		if (!gelf_getshdr(elf_getscn(image->elf, index), &header))
			return false;
	}
	return header.sh_type != SHT_NOTE &&
	       (header.sh_flags & SHF_ALLOC || header.sh_type == SHT_SYMTAB ||
		header.sh_type >= SHT_LOOS ||
		(with_lines && is_debug_section(elf_file_section_name(image, index))));
}

// Every section keeps its index, by which symbols and other sections refer to it.
static void copy_sections(ObjdumpInput *input, bool with_lines)
{
	const struct elf_file *image = &input->image;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *name = elf_file_section_name(image, elf_ndxscn(section));
		if (!gelf_getshdr(section, &header) ||
		    !is_kept(image, elf_ndxscn(section), with_lines))
			add_section(input, "", (GElf_Shdr){ .sh_type = SHT_NULL }, span_of(""));
		else if (header.sh_flags & SHF_EXECINSTR)
			copy_code(input, section, name, header);
		else
			add_section(input, name, header, take_contents(input, section));
	}
}

static void copy_split_lines(ObjdumpInput *input)
{
	for (struct elf_section at = { 0 }; elf_file_next_section(&input->debug, &at);) {
		if (is_debug_section(at.name))
			add_section(input, at.name, at.header, take_contents(input, at.handle));
	}
}

// For code that no file holds: the vDSO, and what a compiler generated as the program ran.
static void make_sections(ObjdumpInput *input, const Binary *binary)
{
	const struct code_range *ranges = (const struct code_range *)input->ranges->data;
	for (unsigned first = 0, next; first < input->ranges->len; first = next) {
		uint64_t start = ranges[first].start, end = ranges[first].end;
		for (next = first + 1;
		     next < input->ranges->len &&
		     ranges[next].start - MIN(end, ranges[next].start) < SHARED_GAP;
		     next++)
			end = MAX(end, ranges[next].end);
		size_t size = end - start + LONGEST_INSTRUCTION;
		char *code = new_buffer(input, size);
		for (const struct code_range *range = ranges + first; range < ranges + next;
		     range++) {
			struct span bytes = { 0 };
			for (int more = LONGEST_INSTRUCTION; more >= 0 && !bytes.size; more--)
				bytes = binary_bytes(binary, range->start,
						     range->end - range->start + (unsigned)more);
			if (bytes.size)
				memcpy(code + (range->start - start), bytes.at, bytes.size);
		}
		GElf_Shdr header = { .sh_type = SHT_PROGBITS,
				     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				     .sh_addr = start };
		note_code(input, add_section(input, ".text", header, (struct span){ code, size }),
			  start, size);
	}
}

// The table that names the most: the image's own, its debug file's, or that of the dynamic linker.
struct best_symbols {
	Elf *elf;
	Elf_Scn *section; // NULL if there is none
	GElf_Shdr header;
};

static struct best_symbols find_best_symbols(const ObjdumpInput *input)
{
	const struct elf_file *files[] = { &input->image, &input->debug, &input->image };
	static const char *const names[] = { ".symtab", ".symtab", ".dynsym" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct best_symbols best = { files[i]->elf,
					     elf_file_section(files[i], names[i]),
					     { 0 } };
		if (best.section && gelf_getshdr(best.section, &best.header))
			return best;
	}
	return (struct best_symbols){ 0 };
}

// Returns the set of the addresses in wanted sections at which that table has a symbol.
static GHashTable *labelled_addresses(const ObjdumpInput *input, const struct best_symbols *best)
{
	GHashTable *set = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	const GElf_Ehdr *file = &input->image.header;
	Elf_Data *data = best->section ? elf_getdata(best->section, NULL) : NULL;
	GElf_Sym symbol;
	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		GElf_Shdr section;
		if (!symbol.st_name || GELF_ST_TYPE(symbol.st_info) == STT_SECTION ||
		    !gelf_getshdr(elf_getscn(input->elf, symbol.st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			continue;
		uint64_t address = symbol.st_value + (file->e_type == ET_REL ? section.sh_addr : 0);
		if (file->e_machine == EM_ARM || file->e_machine == EM_MIPS)
			address &= ~(uint64_t)1; // It marks Thumb and microMIPS code.
		g_hash_table_add(set, g_memdup2(&address, sizeof address));
	}
	return set;
}

// objdump starts afresh at each symbol, so every range must begin with one.
static void add_labels(ObjdumpInput *input, Elf_Scn *table, const struct best_symbols *best)
{
	g_autoptr(GHashTable) labelled = labelled_addresses(input, best);
	size_t entry_size = gelf_fsize(input->elf, ELF_T_SYM, 1, EV_CURRENT);
	size_t size = (input->ranges->len + 1) * entry_size;
	Elf_Data *data = add_data(table, ELF_T_SYM, (struct span){ new_buffer(input, size), size });
	int count = best->section ? 0 : 1; // A table starts with a blank entry.
	ranges_sort(input->code);
	for_each_in(const struct code_range, range, input->ranges) {
		const struct range *section = ranges_find(input->code, range->start);
		if (!section || g_hash_table_contains(labelled, &range->start))
			continue;
		uint64_t base = input->image.header.e_type == ET_REL ? section->start : 0;
		GElf_Sym symbol = { .st_name = add_string(input, range->name),
				    .st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
				    .st_shndx = (GElf_Section)section->item,
				    .st_value = range->start - base };
		count += gelf_update_sym(data, count, &symbol) != 0;
	}
	data->d_size = (size_t)count * entry_size;
}

// Returns the index of the one table of strings, which comes last.
static size_t add_tables(ObjdumpInput *input, const struct best_symbols *best)
{
	Elf_Scn *own = elf_file_section(&input->image, ".symtab");
	GElf_Shdr header = { .sh_type = SHT_SYMTAB, .sh_info = best->header.sh_info ?: 1 };
	Elf_Scn *symbols =
		own ? elf_getscn(input->elf, elf_ndxscn(own))
		    : add_section(input, ".symtab", header, take_contents(input, best->section));
	add_labels(input, symbols, best);
	Elf_Scn *strings =
		add_section(input, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB }, span_of(""));
	add_data(strings, ELF_T_BYTE, (struct span){ input->strings->str, input->strings->len });
	gelf_getshdr(symbols, &header);
	header.sh_link = (GElf_Word)elf_ndxscn(strings);
	gelf_update_shdr(symbols, &header);
	return elf_ndxscn(strings);
}

static bool write_file(ObjdumpInput *input, const Binary *binary, bool with_lines)
{
	struct elf_machine machine = binary_machine(binary);
	GElf_Ehdr header;
	if (!input->elf || !gelf_newehdr(input->elf, machine.is_64_bit ? ELFCLASS64 : ELFCLASS32) ||
	    !gelf_getehdr(input->elf, &header))
		return false;
	// The copied symbols refer to their names by offset, so those come first.
	struct best_symbols best = find_best_symbols(input);
	struct span names = take_contents(input, elf_getscn(best.elf, best.header.sh_link));
	g_string_append_c(g_string_append_len(input->strings, names.at, (gssize)names.size), 0);
	if (input->image.elf)
		copy_sections(input, with_lines);
	else
		make_sections(input, binary);
	if (with_lines && input->debug.elf && !elf_file_has_lines(&input->image))
		copy_split_lines(input);
	size_t strings = add_tables(input, &best);

	header.e_ident[EI_DATA] = machine.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_ident[EI_OSABI] = input->image.header.e_ident[EI_OSABI];
	header.e_version = EV_CURRENT;
	header.e_type = input->image.header.e_type ?: ET_EXEC;
	header.e_machine = machine.number;
	header.e_flags = input->image.header.e_flags;
	header.e_shstrndx = (GElf_Half)strings;
	elf_flagelf(input->elf, ELF_C_SET, ELF_F_PERMISSIVE);
	return gelf_update_ehdr(input->elf, &header) && elf_update(input->elf, ELF_C_WRITE) >= 0;
}

static void open_original(ObjdumpInput *input, struct elf_file *file, const char *path)
{
	if (path && elf_file_open(file, path))
		input->room += 2 * span_of_bytes(file->bytes).size;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct code_range *)a)->start,
		       ((const struct code_range *)b)->start);
}

bool objdump_input_write(int fd, Binary *binary, const GArray *ranges, bool with_lines,
			 GError **error)
{
	// Generated code may be all that a profile has, and then no ELF file has been opened yet.
	libelf_start();
	g_auto(ObjdumpInput) input = { .elf = elf_begin(fd, ELF_C_WRITE, NULL),
				       .ranges = g_array_copy((GArray *)ranges),
				       .strings = g_string_new(NULL),
				       .buffers = g_ptr_array_new_with_free_func(g_free),
				       .code = array_of(struct range) };
	g_array_sort(input.ranges, compare_starts);
	open_original(&input, &input.image, binary_file(binary));
	if (input.image.elf)
		open_original(&input, &input.debug, binary_debug_file(binary));
	return write_file(&input, binary, with_lines) ||
	       fail(error, "cannot copy its code to %s: %s", g_get_tmp_dir(), elf_errmsg(-1));
}
