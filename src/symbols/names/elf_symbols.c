#include "elf_symbols.h"

#include "../common/library_errors.h"
#include "go_table.h"

// Labels mark places within functions, such as where Arm code gives way to data.
static bool is_label(const char *name)
{
	bool maps_code = name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
			 (!name[2] || name[2] == '.' || g_str_has_prefix(name, "$xrv"));
	return !name[0] || maps_code || (name[0] == '.' && name[1] == 'L') ||
	       (name[0] == 'g' && !strcmp(name, "gcc2_compiled."));
}

// Among aliases opreport prefers a global name, then one without a leading underscore, then one
// that is not weak, and then the first.
static uint64_t preference(const GElf_Sym *symbol, const char *name, uint32_t position)
{
	uint64_t merit = (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 2 | (name[0] != '_') << 1 |
			 (GELF_ST_BIND(symbol->st_info) != STB_WEAK);
	return merit << 32 | (UINT32_MAX - position);
}

// On big-endian 64-bit PowerPC a function's symbol names its descriptor in .opd, whose first word
// is the code's address. The code goes by the name with a dot in front.
static void follow_descriptor(struct symbol_table *table, const struct elf_file *image,
			      const GArray *sections, struct candidate *symbol)
{
	struct span word = elf_file_bytes_at(image, symbol->address, 8);
	bool big = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct cursor in = cursor_over(word.at, word.size, big != (G_BYTE_ORDER == G_BIG_ENDIAN));
	symbol->address = cursor_u64(&in);
	for_each_in(const struct range, section, sections) {
		if (symbol->address >= section->start && symbol->address < section->end)
			symbol->section_end = section->end;
	}
	g_autofree char *dotted = g_strconcat(".", symbol->name, NULL);
	symbol->name = g_string_chunk_insert(table->strings, dotted);
}

// mold gives each PLT stub a symbol, such as "puts$plt". They get the names that stubs have with
// other linkers.
static const char *usual_name(struct symbol_table *table, const char *name)
{
	const char *mark = strrchr(name, '$');
	if (!mark || (strcmp(mark, "$plt") != 0 && strcmp(mark, "$pltgot") != 0))
		return name;
	g_autofree char *usual = g_strdup_printf("%.*s@plt", (int)(mark - name), name);
	return g_string_chunk_insert(table->strings, usual);
}

struct reading {
	struct symbol_table *table;
	const struct elf_file *image;
	bool only_indirect;
	GArray *candidates;
	const char *refusal;
};

// Appends the candidates from a section of `file`, which is the image or its debug file.
static void read_section(struct reading *reading, const struct elf_file *file,
			 const char *section_name)
{
	struct symbol_table *table = reading->table;
	GArray *out = reading->candidates;
	Elf_Scn *entries = elf_file_section(file, section_name);
	GElf_Shdr header;
	Elf_Data *data =
		entries && gelf_getshdr(entries, &header) ? elf_getdata(entries, NULL) : NULL;
	if (entries && !data)
		reading->refusal = libelf_refusal();
	if (!data)
		return;
	const GArray *sections = file->code;
	uint16_t machine = file->header.e_machine;
	const char *unit = NULL;
	GElf_Sym entry;
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		if (type == STT_SECTION || (type != STT_FILE && entry.st_shndx == SHN_UNDEF))
			continue;
		const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
		if (!name)
			reading->refusal = reading->refusal ?: libelf_refusal();
		if (type == STT_FILE)
			unit = name && *name ? name : NULL;
		if (!name || type == STT_FILE || is_label(name))
			continue;
		symbol_table_note_anchor(table, name, entry.st_value);
		if (entry.st_shndx >= MIN(sections->len, SHN_LORESERVE))
			continue;
		const struct range *section =
			&g_array_index(sections, struct range, entry.st_shndx);
		struct candidate symbol = {
			.address = entry.st_value +
				   (file->header.e_type == ET_REL ? section->start : 0),
			.size = entry.st_size,
			.section_end = section->end,
			.name = usual_name(table, name),
			.unit = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? unit : NULL,
			.preference = preference(&entry, name, out->len),
		};
		// lld moves the symbol of some indirect functions to their stub. It has no size, so
		// as an ordinary symbol it would cover all stubs behind it.
		bool is_moved = !symbol.size && symbol.name == name && type == STT_FUNC &&
				section->end &&
				is_stub_section(elf_file_section_name(file, entry.st_shndx));
		if (reading->only_indirect ? type != STT_GNU_IFUNC && !is_moved : is_moved)
			continue;
		// The low bit marks Thumb and microMIPS code.
		if (type == STT_FUNC && (machine == EM_ARM || machine == EM_MIPS))
			symbol.address &= ~(uint64_t)1;
		if (type == STT_FUNC && machine == EM_PPC64 && !section->end &&
		    file->header.e_type != ET_REL)
			follow_descriptor(table, reading->image, sections, &symbol);
		if (symbol.address >= section->start && symbol.address < symbol.section_end)
			g_array_append_val(out, symbol);
	}
}

static const char *read_symbols(struct symbol_table *table, const struct elf_build *build,
				bool only_indirect)
{
	g_autoptr(GArray) candidates = array_of(struct candidate);
	struct reading reading = { table, &build->image, only_indirect, candidates, NULL };
	read_section(&reading, &build->image, ".symtab");
	read_section(&reading, &build->debug, ".symtab");
	table->sizes_bind = !candidates->len;
	if (table->sizes_bind) {
		read_section(&reading, &build->image, ".dynsym");
		read_section(&reading, &build->mini, ".symtab");
		g_autofree GoTable *go_table = only_indirect ? NULL : go_table_find(&build->image);
		if (go_table)
			go_table_symbols(go_table, candidates);
	}
	symbol_table_fill(table, candidates);
	return reading.refusal;
}

const char *elf_read_symbols(struct symbol_table *table, const struct elf_build *build)
{
	return read_symbols(table, build, false);
}

void elf_read_indirect_functions(struct symbol_table *table, const struct elf_build *build)
{
	read_symbols(table, build, true);
}
