// A stub jumps through a slot, and is named after the relocation that fills the slot.
#include "plt_stubs.h"

#include "../common/dwarf_numbers.h"
#include "../files/bfd_file.h"
#include "elf_symbols.h"
#include "plt_code.h"

struct relocation {
	uint64_t slot;
	// That of an indirect function has no name, but the address of the code that chooses it.
	const char *name;
	uint64_t resolver;
};

struct naming {
	const struct elf_build *build;
	struct symbol_table *table;
	struct symbol_table indirect; // all zeros until needed
	GArray *stubs;
};

// A relocation without an addend finds that in its slot.
static bool read_relocation(const struct elf_file *image, Elf_Data *data, int index, GElf_Rela *out)
{
	if (!data || data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, out) != NULL;
	GElf_Rel plain;
	if (!gelf_getrel(data, index, &plain))
		return false;
	struct cursor slot = elf_file_read_loaded(image, plain.r_offset);
	*out = (GElf_Rela){ plain.r_offset, plain.r_info,
			    (GElf_Sxword)cursor_word(&slot, elf_file_word_size(image)) };
	return true;
}

// Appends a struct relocation for each entry of a section, which may be NULL. Unless `slots` is
// NULL, only those are wanted whose slots are keys in it.
static void read_relocations(const struct elf_file *image, Elf_Scn *section, GHashTable *slots,
			     GArray *relocations)
{
	GElf_Shdr header, symbols_header = { 0 };
	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
		return;
	Elf_Scn *symbols = elf_getscn(image->elf, header.sh_link);
	gelf_getshdr(symbols, &symbols_header);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela entry;
	for (int i = 0; read_relocation(image, data, i, &entry); i++) {
		if (slots && !g_hash_table_contains(slots, &entry.r_offset))
			continue;
		struct relocation relocation = { entry.r_offset, NULL, (uint64_t)entry.r_addend };
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(entry.r_info);
		if (index > 0 && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
			relocation.name =
				elf_strptr(image->elf, symbols_header.sh_link, symbol.st_name);
		g_array_append_val(relocations, relocation);
	}
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct range *range = ranges_floor(table->ranges, address);
	return range && range->start == address ? symbol_table_at(table, range->item)->name : NULL;
}

// Returns the name of the indirect function that has this stub and this resolver, or NULL.
static const char *indirect_name(struct naming *naming, uint64_t stub, uint64_t resolver)
{
	if (!naming->indirect.ranges) {
		symbol_table_init(&naming->indirect);
		elf_read_indirect_functions(&naming->indirect, naming->build);
	}
	const char *name = name_at(&naming->indirect, stub) ?: name_at(&naming->indirect, resolver);
	return name ?: name_at(naming->table, resolver);
}

// The names are spelled as objdump's are.
static void add_stub(struct naming *naming, uint64_t address, const struct relocation *target)
{
	const char *name = target->name ?: indirect_name(naming, address, target->resolver);
	g_autofree char *label =
		name ? g_strconcat(name, "@plt", NULL)
		     : g_strdup_printf("*ABS*+0x%" PRIx64 "@plt", target->resolver);
	struct code_symbol stub = { .address = address,
				    .name = g_string_chunk_insert(naming->table->strings, label) };
	g_array_append_val(naming->stubs, stub);
}

static void name_by_code(struct naming *naming, const GArray *sections)
{
	const struct elf_file *image = &naming->build->image;
	g_autoptr(GArray) jumps = array_of(struct stub_jump);
	for_each_in(const struct range, section, sections)
		stub_code_find_jumps(image, *section, jumps);
	g_autoptr(GHashTable) slots = g_hash_table_new(g_int64_hash, g_int64_equal);
	for_each_in(struct stub_jump, jump, jumps)
		g_hash_table_insert(slots, &jump->slot, NULL);
	g_autoptr(GArray) relocations = array_of(struct relocation);
	for (Elf_Scn *section = NULL; jumps->len && (section = elf_nextscn(image->elf, section));)
		read_relocations(image, section, slots, relocations);
	for_each_in(struct relocation, relocation, relocations)
		g_hash_table_insert(slots, &relocation->slot, relocation);
	for_each_in(const struct stub_jump, jump, jumps) {
		const struct relocation *target = g_hash_table_lookup(slots, &jump->slot);
		if (target)
			add_stub(naming, jump->address, target);
	}
}

// libbfd calls the stub of an indirect function "*ABS*+0xRESOLVER@plt".
static bool read_resolver(const char *label, uint64_t *resolver)
{
	struct span text = span_of(label);
	return span_take(&text, "*ABS*+") && span_ends(text, "@plt") &&
	       span_to_number((struct span){ text.at, text.size - strlen("@plt") }, 16, resolver);
}

// libbfd knows more machines, though it may be built for this one alone.
static void name_by_libbfd(struct naming *naming)
{
	const char *path = naming->build->image.path;
	g_autoptr(GArray) found = array_of(struct code_symbol);
	BfdFile *file = path ? bfd_file_open(path, true) : NULL;
	if (file)
		bfd_file_stubs(file, found, naming->table->strings);
	bfd_file_free(file);
	for_each_in(const struct code_symbol, stub, found) {
		struct relocation target = { 0 };
		if (read_resolver(stub->name, &target.resolver))
			add_stub(naming, stub->address, &target);
		else
			g_array_append_val(naming->stubs, *stub);
	}
}

// On these machines stub N belongs to relocation N. A header comes first, except in a static
// program. The sizes are in bytes.
static const struct regular_table {
	uint16_t machine, header, entry;
} regular_tables[] = { { EM_ARM, 20, 12 }, { EM_RISCV, 32, 16 }, { EM_S390, 32, 32 } };

static void name_by_order(struct naming *naming, const struct regular_table *layout)
{
	const struct elf_file *image = &naming->build->image;
	g_autoptr(GArray) relocations = array_of(struct relocation);
	read_relocations(
		image, elf_file_section(image, ".rela.plt") ?: elf_file_section(image, ".rel.plt"),
		NULL, relocations);
	// If the section has another size, its stubs are laid out in some other way, and are left
	// unnamed rather than misnamed.
	uint64_t size = (uint64_t)relocations->len * layout->entry,
		 header = elf_file_section_size(image, ".plt") - size;
	if (header && header != layout->header)
		return;
	uint64_t address = elf_file_section_address(image, ".plt") + header;
	for_each_in(const struct relocation, relocation, relocations) {
		add_stub(naming, address, relocation);
		address += layout->entry;
	}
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
		if (is_stub_section(name))
			g_array_append_val(sections, code);
	}
	ranges_sort(sections);
	return sections;
}

GArray *stubs_read(const struct elf_build *build, const GArray *sections,
		   struct symbol_table *table)
{
	GArray *stubs = array_of(struct code_symbol);
	struct naming naming = { .build = build, .table = table, .stubs = stubs };
	name_by_code(&naming, sections);
	if (!stubs->len)
		name_by_libbfd(&naming);
	for (size_t i = 0; !stubs->len && i < G_N_ELEMENTS(regular_tables); i++) {
		if (regular_tables[i].machine == build->image.header.e_machine)
			name_by_order(&naming, &regular_tables[i]);
	}
	if (naming.indirect.ranges)
		symbol_table_clear(&naming.indirect);

	g_array_sort(stubs, compare_stubs);
	for_each_in(struct code_symbol, stub, stubs) {
		const struct range *section = ranges_find(sections, stub->address);
		uint64_t end = section ? section->end : stub->address;
		if (stub + 1 != stub_end)
			end = MIN(end, stub[1].address);
		stub->size = stub->reach = code_size(end - stub->address);
	}
	return stubs;
}
