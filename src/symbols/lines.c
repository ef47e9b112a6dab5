#include "lines.h"

#include "bfd_file.h"
#include "checksums.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct inlined {
	Dwarf_Die die;
	uint32_t parent; // the call that this one is inlined into, or NO_ID
};

struct unit {
	Dwarf_Die die;
	bool asked;
	GArray *calls;  // struct inlined; NULL until asked for
	GArray *ranges; // of the calls
};

struct Lines {
	const struct elf_file *file; // NULL if the build has no lines
	struct symbol_table *table;
	Dwarf *dwarf, *alternate;
	BfdFile *fallback;
	GArray *units, *ranges;
};

static void add_ranges(GArray *ranges, Dwarf_Die *die, uint32_t item)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		// The linker leaves discarded code at address 0 or 1.
		struct range range = { start, end, item, NO_ID };
		if (start > 1 && start < end)
			g_array_append_val(ranges, range);
	}
}

// The units are asked for their ranges, because clang writes no .debug_aranges. A skeleton unit
// is not asked for its split part: libdw would open that .dwo file wherever its name leads.
static void index_units(Lines *lines)
{
	struct unit unit = { 0 };
	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit.die, NULL);) {
		add_ranges(lines->ranges, &unit.die, lines->units->len);
		g_array_append_val(lines->units, unit);
	}
	ranges_sort(lines->ranges);
}

Lines *lines_new(const struct elf_build *build, struct symbol_table *table)
{
	Lines *lines = g_new0(Lines, 1);
	lines->table = table;
	lines->units = array_of(struct unit);
	lines->ranges = array_of(struct range);
	const struct elf_file *file = elf_build_lines(build);
	if (!elf_file_has_lines(file))
		return lines;
	lines->file = file;
	if (file->header.e_type != ET_REL)
		lines->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (lines->dwarf && build->alternate.elf) {
		lines->alternate = dwarf_begin_elf(build->alternate.elf, DWARF_C_READ, NULL);
		dwarf_setalt(lines->dwarf, lines->alternate);
	}
	if (lines->dwarf)
		index_units(lines);
	if (!lines->ranges->len && file->path)
		lines->fallback = bfd_file_open(file->path, build->confined);
	return lines;
}

void lines_free(Lines *lines)
{
	for_each_in(struct unit, unit, lines->units) {
		g_clear_pointer(&unit->calls, g_array_unref);
		g_clear_pointer(&unit->ranges, g_array_unref);
	}
	g_array_unref(lines->units);
	g_array_unref(lines->ranges);
	bfd_file_free(lines->fallback);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->alternate);
	g_free(lines);
}

static struct unit *unit_at(const Lines *lines, uint64_t address)
{
	const struct range *range = ranges_find(lines->ranges, address);
	if (!range)
		return NULL;
	struct unit *unit = &g_array_index(lines->units, struct unit, range->item);
	unit->asked = true;
	return unit;
}

static const char *full_path(Lines *lines, struct unit *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory =
		dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	if (!file || *file == '/' || !directory || g_str_has_prefix(file, directory))
		return file;
	g_autofree char *path = g_strconcat(directory, "/", file, NULL);
	return g_string_chunk_insert_const(lines->table->strings, path);
}

// libbfd moves the sections of a relocatable file about while it reads lines, so it is given
// an offset into a section in place of an address.
static struct code_line find_by_libbfd(Lines *lines, uint64_t address)
{
	for (unsigned i = 0; i < lines->file->code->len; i++) {
		struct range code = g_array_index(lines->file->code, struct range, i);
		if (address >= code.start && address < code.end)
			return bfd_file_line(lines->fallback, elf_file_section_name(lines->file, i),
					     address - code.start, lines->table->strings);
	}
	return (struct code_line){ 0 };
}

struct code_line lines_find(Lines *lines, uint64_t address)
{
	if (lines->fallback)
		return find_by_libbfd(lines, address);
	struct unit *unit = unit_at(lines, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;
	if (row && !dwarf_lineno(row, &number))
		return (struct code_line){ full_path(lines, unit, dwarf_linesrc(row, NULL, NULL)),
					   (uint32_t)number };
	// As in opreport, a local symbol among code that has lines still shows its file, at line 0.
	const struct range *range = lines->file ? ranges_find(lines->table->ranges, address) : NULL;
	return (struct code_line){ range ? symbol_table_at(lines->table, range->item)->unit : NULL,
				   0 };
}

// Walks the unit once. It does not recurse, because a file may nest its entries to any depth.
static void index_calls(struct unit *unit)
{
	unit->calls = array_of(struct inlined);
	unit->ranges = array_of(struct range);
	g_autoptr(GArray) waiting = array_of(struct inlined);
	struct inlined next = { .parent = NO_ID };
	if (!dwarf_child(&unit->die, &next.die))
		g_array_append_val(waiting, next);
	Dwarf_Off seen = 0;
	while (waiting->len) {
		struct inlined entry = g_array_index(waiting, struct inlined, waiting->len - 1);
		g_array_set_size(waiting, waiting->len - 1);
		if (dwarf_dieoffset(&entry.die) <= seen)
			continue; // a damaged sibling link leads backwards
		seen = dwarf_dieoffset(&entry.die);
		next.parent = entry.parent;
		if (!dwarf_siblingof(&entry.die, &next.die))
			g_array_append_val(waiting, next);
		int tag = dwarf_tag(&entry.die);
		if (tag == DW_TAG_inlined_subroutine) {
			next.parent = unit->calls->len;
			add_ranges(unit->ranges, &entry.die, unit->calls->len);
			g_array_append_val(unit->calls, entry);
		} else if (tag == DW_TAG_subprogram) {
			next.parent = NO_ID;
		}
		if (!dwarf_child(&entry.die, &next.die))
			g_array_append_val(waiting, next);
	}
	ranges_sort(unit->ranges);
}

static struct inlined_call describe_call(Lines *lines, struct unit *unit, Dwarf_Die *die)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	struct inlined_call call = { 0 };
	Dwarf_Attribute attribute;
	for (size_t i = 0; i < G_N_ELEMENTS(names) && !call.name; i++)
		call.name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
	int declared;
	if (!dwarf_decl_line(die, &declared))
		call.declared = (struct code_line){ full_path(lines, unit, dwarf_decl_file(die)),
						    (uint32_t)declared };
	Dwarf_Word file, number;
	Dwarf_Files *files;
	if (!dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		call.site = (struct code_line){ full_path(lines, unit,
							  dwarf_filesrc(files, file, NULL, NULL)),
						(uint32_t)number };
	return call;
}

void lines_find_inlined(Lines *lines, uint64_t address, GArray *calls)
{
	struct unit *unit = unit_at(lines, address);
	if (unit && !unit->calls)
		index_calls(unit);
	const struct range *range = unit ? ranges_find(unit->ranges, address) : NULL;
	for (uint32_t at = range ? range->item : NO_ID; at != NO_ID;) {
		struct inlined *entry = &g_array_index(unit->calls, struct inlined, at);
		struct inlined_call call = describe_call(lines, unit, &entry->die);
		if (call.name)
			g_array_append_val(calls, call);
		at = entry->parent;
	}
}

bool lines_find_checksum(Lines *lines, const char *path, uint8_t md5[MD5_SIZE])
{
	for_each_in(struct unit, unit, lines->units) {
		Dwarf_Files *files;
		size_t count;
		Dwarf_Attribute attribute;
		Dwarf_Word offset;
		if (!unit->asked || dwarf_getsrcfiles(&unit->die, &files, &count) ||
		    dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset))
			continue;
		struct cursor table =
			cursor_ahead(elf_file_read_section(lines->file, ".debug_line"), offset);
		for (size_t i = 0; i < count; i++) {
			const char *file = dwarf_filesrc(files, i, NULL, NULL);
			if (!g_strcmp0(full_path(lines, unit, file), path) &&
			    line_table_checksum(table, i, md5))
				return true;
		}
	}
	return false;
}
