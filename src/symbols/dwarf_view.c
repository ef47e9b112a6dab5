#include "dwarf_view.h"

#include "base/parallel.h"

static const char *const line_sections[] = {
	".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_line_str", ".debug_str",
	".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists", ".debug_types",
};
enum { LINE_SECTIONS = G_N_ELEMENTS(line_sections) };

static void add_section(struct dwarf_view *view, GElf_Word type, size_t name, struct cursor bytes)
{
	Elf_Scn *section = elf_newscn(view->elf);
	Elf_Data *data = elf_newdata(section);
	if (!data)
		g_error("out of memory");
	data->d_buf = (void *)bytes.at;
	data->d_size = cursor_left(&bytes);
	GElf_Shdr header = { .sh_name = (GElf_Word)name, .sh_type = type, .sh_size = data->d_size };
	gelf_update_shdr(section, &header);
}

struct dwarf_view dwarf_view_open(const struct elf_file *like, const struct dwarf_section *sections,
				  size_t count)
{
	// libelf cannot add sections to the clone of a file that has none.
	if (!elf_nextscn(like->elf, NULL))
		return (struct dwarf_view){ 0 };
	struct dwarf_view view = { .elf = elf_clone(like->elf, ELF_C_EMPTY),
				   .names = g_string_new_len("", 1) };
	if (!gelf_newehdr(view.elf, gelf_getclass(like->elf)))
		g_error("out of memory");
	for (size_t i = 0; i < count; i++) {
		add_section(&view, SHT_PROGBITS, view.names->len, sections[i].bytes);
		g_string_append_len(view.names, sections[i].name,
				    (gssize)strlen(sections[i].name) + 1);
	}
	add_section(&view, SHT_STRTAB, 0, cursor_over(view.names->str, view.names->len, false));
	// Section 0 is the null section, so the names come after `count` others and that one.
	GElf_Ehdr header = { .e_machine = like->header.e_machine,
			     .e_version = EV_CURRENT,
			     .e_shstrndx = (GElf_Half)(count + 1) };
	memcpy(header.e_ident, like->header.e_ident, EI_NIDENT);
	gelf_update_ehdr(view.elf, &header);
	view.dwarf = dwarf_begin_elf(view.elf, DWARF_C_READ, NULL);
	return view;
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

struct stored_section {
	const struct elf_file *file;
	const char *name;
	uint64_t size;
};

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

void dwarf_views_prepare(const GPtrArray *files, unsigned jobs, Progress *progress)
{
	g_autoptr(GArray) sections = array_of(struct stored_section);
	uint64_t total = 0;
	for (unsigned i = 0; i < files->len; i++) {
		for (size_t j = 0; j < LINE_SECTIONS; j++) {
			struct stored_section section = { files->pdata[i], line_sections[j], 0 };
			section.size = elf_file_section_size(section.file, section.name);
			total += section.size;
			if (section.size)
				g_array_append_val(sections, section);
		}
	}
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
	if (view->names)
		g_string_free(view->names, true);
	*view = (struct dwarf_view){ 0 };
}
