#include "dwarf_view.h"

#include "base/parallel.h"

static const char *const line_sections[] = {
	".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_line_str", ".debug_str",
	".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists", ".debug_types",
};
enum { LINE_SECTIONS = G_N_ELEMENTS(line_sections) };

// Appends a number in the byte order of `like`.
static void put(GString *out, const struct elf_file *like, uint64_t value, size_t size)
{
	bool big = like->header.e_ident[EI_DATA] == ELFDATA2MSB;
	for (size_t i = 0; i < size; i++)
		g_string_append_c(out, (char)(value >> 8 * (big ? size - 1 - i : i)));
}

static void put_section_header(GString *out, const struct elf_file *like, GElf_Shdr header)
{
	size_t word = elf_file_word_size(like);
	put(out, like, header.sh_name, 4);
	put(out, like, header.sh_type, 4);
	put(out, like, 0, word); // the flags
	put(out, like, header.sh_addr, word);
	put(out, like, header.sh_offset, word);
	put(out, like, header.sh_size, word);
	put(out, like, 0, 8);    // the link and the info
	put(out, like, 1, word); // the alignment
	put(out, like, 0, word); // the size of an entry
}

// Returns an ELF file in which the sections are empty. They come after the null section, and
// before that of their names.
static GString *outline_of(const struct elf_file *like, const struct dwarf_section *sections,
			   size_t count, uint64_t address)
{
	size_t word = elf_file_word_size(like);
	size_t header_size = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t entry_size = word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	GString *out = g_string_new_len((const char *)like->header.e_ident, EI_NIDENT);
	put(out, like, ET_DYN, 2);
	put(out, like, like->header.e_machine, 2);
	put(out, like, EV_CURRENT, 4);
	put(out, like, 0, word);           // the entry point
	put(out, like, 0, word);           // where the segments are listed
	put(out, like, header_size, word); // where the sections are
	put(out, like, 0, 4);              // the flags
	put(out, like, header_size, 2);
	put(out, like, 0, 4); // the size and number of the segments' entries
	put(out, like, entry_size, 2);
	put(out, like, count + 2, 2);
	put(out, like, count + 1, 2);

	g_autoptr(GString) names = g_string_new_len("", 1);
	put_section_header(out, like, (GElf_Shdr){ .sh_type = SHT_NULL });
	for (size_t i = 0; i < count; i++) {
		put_section_header(out, like,
				   (GElf_Shdr){ .sh_name = (GElf_Word)names->len,
						.sh_type = SHT_PROGBITS,
						.sh_addr = address });
		g_string_append_len(names, sections[i].name, (gssize)strlen(sections[i].name) + 1);
	}
	put_section_header(out, like,
			   (GElf_Shdr){ .sh_type = SHT_STRTAB,
					.sh_offset = out->len + entry_size,
					.sh_size = names->len });
	return g_string_append_len(out, names->str, (gssize)names->len);
}

// libelf keeps two descriptors of a section's bytes, and frees the bytes through neither. libdw
// reads the converted one up to elfutils 0.188, and the raw one since then.
static bool lend_bytes(Elf_Scn *section, struct cursor bytes)
{
	Elf_Data *converted = elf_getdata(section, NULL);
	Elf_Data *raw = elf_rawdata(section, NULL);
	if (!converted || !raw)
		return false;
	converted->d_buf = raw->d_buf = (void *)bytes.at;
	converted->d_size = raw->d_size = cursor_left(&bytes);
	return true;
}

static struct dwarf_view show_to_libelf(const struct elf_file *like,
					const struct dwarf_section *sections, size_t count,
					uint64_t address)
{
	struct dwarf_view view = { .outline = outline_of(like, sections, count, address) };
	view.elf = elf_memory(view.outline->str, view.outline->len);
	for (size_t i = 0; i < count && !view.refusal; i++) {
		if (!lend_bytes(elf_getscn(view.elf, i + 1), sections[i].bytes))
			view.refusal = libelf_refusal();
	}
	return view;
}

struct dwarf_view dwarf_view_open(const struct elf_file *like, const struct dwarf_section *sections,
				  size_t count)
{
	struct dwarf_view view = show_to_libelf(like, sections, count, 0);
	if (!view.refusal && !(view.dwarf = dwarf_begin_elf(view.elf, DWARF_C_READ, NULL)))
		view.refusal = libdw_refusal();
	return view;
}

struct dwarf_view dwarf_view_of_eh_frame(struct elf_machine machine, struct span bytes,
					 uint64_t address)
{
	struct elf_file like = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
					 machine.is_64_bit ? ELFCLASS64 : ELFCLASS32,
					 machine.big_endian ? ELFDATA2MSB : ELFDATA2LSB,
					 EV_CURRENT },
			    .e_machine = machine.number }
	};
	struct dwarf_section section = { ".eh_frame", cursor_over(bytes.at, bytes.size, false) };
	libelf_start();
	return show_to_libelf(&like, &section, 1, address);
}

struct dwarf_view dwarf_view_of_file(const struct elf_file *file)
{
	// libdw refuses a file of strings alone, but is content with an empty frame table.
	struct dwarf_section sections[LINE_SECTIONS + 1] = {
		[LINE_SECTIONS] = { ".debug_frame", cursor_over("\0\0\0", 4, false) }
	};
	for (size_t i = 0; i < LINE_SECTIONS; i++)
		sections[i] =
			(struct dwarf_section){ line_sections[i],
						elf_file_read_section(file, line_sections[i]) };
	return dwarf_view_open(file, sections, G_N_ELEMENTS(sections));
}

struct unpacking {
	GArray *sections; // struct stored_section
	Progress *progress;
};

static int compare_sizes(const void *left, const void *right)
{
	const struct stored_section *a = left, *b = right;
	return COMPARE(b->size, a->size);
}

static void unpack_section(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct unpacking *job = data;
	const struct stored_section *section =
		&g_array_index(job->sections, struct stored_section, index);
	elf_file_read_section(section->file, section->name);
	progress_add(job->progress, section->size);
}

void dwarf_list_sections(const struct elf_file *file, bool only_lines, GArray *sections)
{
	for (size_t i = 0; i < LINE_SECTIONS; i++) {
		struct stored_section section = { file, line_sections[i],
						  elf_file_section_size(file, line_sections[i]) };
		if (section.size && (!only_lines || g_str_has_prefix(section.name, ".debug_line")))
			g_array_append_val(sections, section);
	}
}

void dwarf_unpack_sections(GArray *sections, unsigned jobs, Progress *progress)
{
	uint64_t total = 0;
	for_each_in(const struct stored_section, section, sections)
		total += section->size;
	// The largest go first, so that no thread is left with one at the end.
	g_array_sort(sections, compare_sizes);
	progress_set(progress, "unpacking debug data", 0, total);
	parallel_for(jobs, sections->len, unpack_section,
		     &(struct unpacking){ sections, progress });
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	if (view->outline)
		g_string_free(view->outline, true);
	*view = (struct dwarf_view){ 0 };
}
