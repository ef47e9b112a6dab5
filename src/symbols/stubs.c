#include "stubs.h"

#include "bfd_file.h"

// libbfd may be built for this machine's architecture alone. On the architectures below we can
// do without it: after a header, stub N belongs to relocation N. The sizes are in bytes.
static const struct {
	uint16_t machine, header, entry;
} regular_tables[] = {
	{ EM_AARCH64, 32, 16 }, { EM_ARM, 20, 12 }, { EM_RISCV, 32, 16 },
	{ EM_S390, 32, 32 },    { EM_386, 16, 16 }, { EM_X86_64, 16, 16 },
};

// Returns the symbol index of each relocation of the PLT, which is 0 where it has no symbol.
static GArray *relocated_symbols(const struct elf_file *file)
{
	GArray *indexes = array_of(uint32_t);
	Elf_Data *with_addends = elf_getdata(elf_file_section(file, ".rela.plt"), NULL);
	Elf_Data *plain = elf_getdata(elf_file_section(file, ".rel.plt"), NULL);
	GElf_Rela rela;
	GElf_Rel rel;
	for (int i = 0; with_addends ? gelf_getrela(with_addends, i, &rela) != NULL
				     : gelf_getrel(plain, i, &rel) != NULL;
	     i++) {
		uint64_t info = with_addends ? rela.r_info : rel.r_info;
		uint32_t index = GELF_R_SYM(info);
		bool has_stub = file->header.e_machine != EM_AARCH64 ||
				GELF_R_TYPE(info) != R_AARCH64_TLSDESC;
		if (has_stub)
			g_array_append_val(indexes, index);
	}
	return indexes;
}

static void read_regular_table(const struct elf_file *file, uint64_t header_size,
			       uint64_t entry_size, GArray *stubs, GStringChunk *strings)
{
	Elf_Scn *dynsym = elf_file_section(file, ".dynsym");
	GElf_Shdr plt, table;
	if (!gelf_getshdr(elf_file_section(file, ".plt"), &plt) || !gelf_getshdr(dynsym, &table))
		return;
	// If the section has another size, its stubs are laid out in some other way, and are left
	// unnamed rather than misnamed. AArch64 may end in a trampoline as large as the header.
	g_autoptr(GArray) indexes = relocated_symbols(file);
	uint64_t size = header_size + indexes->len * entry_size;
	if (plt.sh_size != size &&
	    (file->header.e_machine != EM_AARCH64 || plt.sh_size != size + header_size))
		return;
	for (unsigned i = 0; i < indexes->len; i++) {
		GElf_Sym entry;
		int index = (int)g_array_index(indexes, uint32_t, i);
		const char *name =
			index > 0 && gelf_getsym(elf_getdata(dynsym, NULL), index, &entry)
				? elf_strptr(file->elf, table.sh_link, entry.st_name)
				: NULL;
		g_autofree char *label = g_strconcat(name ?: "*ABS*", "@plt", NULL);
		struct code_symbol stub = { .address = plt.sh_addr + header_size + i * entry_size,
					    .name = g_string_chunk_insert(strings, label) };
		g_array_append_val(stubs, stub);
	}
}

// libbfd calls the stub of an indirect function "*ABS*+0xADDRESS@plt".
static const char *name_of_target(struct symbol_table *table, const char *name)
{
	struct span text = span_of(name);
	uint64_t address;
	if (!span_take(&text, "*ABS*+") || !span_ends(text, "@plt") ||
	    !span_to_number((struct span){ text.at, text.size - strlen("@plt") }, 16, &address))
		return name;
	const struct range *range = ranges_floor(table->ranges, address);
	if (!range || range->start != address)
		return name;
	const char *target = symbol_table_at(table, range->item)->name;
	g_autofree char *label = g_strconcat(target, "@plt", NULL);
	return g_string_chunk_insert(table->strings, label);
}

static int compare_stubs(const void *a, const void *b)
{
	return COMPARE(((const struct code_symbol *)a)->address,
		       ((const struct code_symbol *)b)->address);
}

GArray *stubs_find_sections(const struct elf_file *image)
{
	GArray *sections = array_of(struct range);
	for (unsigned i = 0; image->code && i < image->code->len; i++) {
		struct range code = g_array_index(image->code, struct range, i);
		const char *name = code.end ? elf_file_section_name(image, i) : "";
		if (g_str_has_prefix(name, ".plt") || !strcmp(name, ".iplt"))
			g_array_append_val(sections, code);
	}
	ranges_sort(sections);
	return sections;
}

GArray *stubs_read(const struct elf_file *image, const GArray *sections, struct symbol_table *table)
{
	GArray *stubs = array_of(struct code_symbol);
	BfdFile *file = image->path ? bfd_file_open(image->path, true) : NULL;
	if (file)
		bfd_file_stubs(file, stubs, table->strings);
	bfd_file_free(file);
	for (size_t i = 0; !stubs->len && i < G_N_ELEMENTS(regular_tables); i++) {
		if (regular_tables[i].machine == image->header.e_machine)
			read_regular_table(image, regular_tables[i].header, regular_tables[i].entry,
					   stubs, table->strings);
	}

	g_array_sort(stubs, compare_stubs);
	for_each_in(struct code_symbol, stub, stubs) {
		const struct range *section = ranges_find(sections, stub->address);
		uint64_t end = section ? section->end : stub->address;
		if (stub + 1 != stub_end)
			end = MIN(end, stub[1].address);
		stub->size = stub->reach = code_size(end - stub->address);
		stub->name = name_of_target(table, stub->name);
	}
	return stubs;
}
