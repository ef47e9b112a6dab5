#include "dwarf_view.h"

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
	struct dwarf_section sections[] = {
		{ .name = ".debug_info" },
		{ .name = ".debug_abbrev" },
		{ .name = ".debug_line" },
		{ .name = ".debug_line_str" },
		{ .name = ".debug_str" },
		{ .name = ".debug_str_offsets" },
		{ .name = ".debug_addr" },
		{ .name = ".debug_ranges" },
		{ .name = ".debug_rnglists" },
		{ .name = ".debug_types" },
		// libdw refuses a file of strings alone, but is content with an empty frame table.
		{ ".debug_frame", cursor_over("\0\0\0", 4, false) },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (!sections[i].bytes.at)
			sections[i].bytes = elf_file_read_section(file, sections[i].name);
	}
	return dwarf_view_open(file, sections, G_N_ELEMENTS(sections));
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	if (view->names)
		g_string_free(view->names, true);
	*view = (struct dwarf_view){ 0 };
}
