#include "lines.h"

#include "base/parallel.h"
#include "bfd_file.h"
#include "checksums.h"
#include "entries.h"
#include "go_table.h"
#include "split_dwarf.h"
#include "symbols/demangle.h"

#include <dwarf.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// Each handle keeps its own list of the units, which takes time and memory.
enum { MOST_HANDLES = 8 };

struct inlined {
	Dwarf_Die die;
	uint32_t parent; // the call that this one is inlined into, or NO_ID
	bool described;
	struct inlined_call call;
};

struct unit {
	Dwarf_Die die;
	bool asked, split_sought, read_ahead;
	SplitUnit *split; // or NULL
	GArray *calls;    // struct inlined; NULL until asked for
	GArray *ranges;   // of the calls
	// These come with `calls`, and are the same for the functions that are not inlined.
	GArray *functions, *function_ranges;
};

// No two threads may use one libdw handle at a time, so each that reads ahead has its own. A unit
// stays with the handle that has read it.
struct handle {
	struct dwarf_view own, alternate;
};

struct Lines {
	const struct elf_build *build;
	const struct elf_file *file; // NULL if the build has no DWARF
	struct symbol_table *table;
	GArray *handles; // struct handle
	SplitFiles *split_files;
	Scopes *scopes;
	BfdFile *fallback;
	GoTable *go_table;
	GArray *units, *ranges;
	enum debug_trouble trouble;
};

static void add_ranges(GArray *ranges, Dwarf_Die *die, uint32_t item)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		ranges_add_code(ranges, start, end, item);
}

// The units are asked for their ranges, because clang writes no .debug_aranges.
static void index_units(Lines *lines, Dwarf *dwarf)
{
	struct unit unit = { 0 };
	int status;
	for (Dwarf_CU *at = NULL;
	     !(status = dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.die, NULL));) {
		add_ranges(lines->ranges, &unit.die, lines->units->len);
		g_array_append_val(lines->units, unit);
	}
	ranges_sort(lines->ranges);
	if (status < 0 || !lines->ranges->len)
		lines->trouble = DEBUG_DAMAGED;
}

static struct handle add_handle(Lines *lines)
{
	struct handle handle = { .own = dwarf_view_of_file(lines->file) };
	if (handle.own.dwarf && lines->build->alternate.elf) {
		handle.alternate = dwarf_view_of_file(&lines->build->alternate);
		dwarf_setalt(handle.own.dwarf, handle.alternate.dwarf);
	}
	g_array_append_val(lines->handles, handle);
	return handle;
}

void lines_list_dwarf_files(const struct elf_build *build, GPtrArray *files)
{
	const struct elf_file *file = elf_build_lines(build);
	if (!elf_file_has_lines(file) || file->header.e_type == ET_REL)
		return;
	g_ptr_array_add(files, (void *)file);
	if (build->alternate.elf)
		g_ptr_array_add(files, (void *)&build->alternate);
}

static void open_dwarf(Lines *lines)
{
	struct handle first = add_handle(lines);
	index_units(lines, first.own.dwarf);
	g_autofree char *build_id = NULL;
	if (!first.alternate.dwarf && elf_file_alternate_link(lines->file, &build_id))
		lines->trouble = DEBUG_NO_ALTERNATE_FILE;
}

Lines *lines_new(const struct elf_build *build, struct symbol_table *table)
{
	Lines *lines = g_new(Lines, 1);
	*lines = (Lines){ .build = build,
			  .table = table,
			  .handles = array_of(struct handle),
			  .split_files = split_files_new(build),
			  .scopes = scopes_new(),
			  .units = array_of(struct unit),
			  .ranges = array_of(struct range) };
	const struct elf_file *file = elf_build_lines(build);
	if (!elf_file_has_lines(file)) {
		lines->go_table = go_table_find(&build->image);
		lines->trouble = build->image.elf && !lines->go_table ? DEBUG_ABSENT : DEBUG_FINE;
		return lines;
	}
	lines->file = file;
	if (file->header.e_type != ET_REL)
		open_dwarf(lines);
	if (!lines->ranges->len && file->path) {
		lines->fallback = bfd_file_open(file->path, build->places->confined);
		// It counts as damaged until libbfd has found a line in it.
		lines->trouble = lines->trouble ?: DEBUG_DAMAGED;
	}
	return lines;
}

void lines_free(Lines *lines)
{
	for_each_in(struct unit, unit, lines->units) {
		g_clear_pointer(&unit->calls, g_array_unref);
		g_clear_pointer(&unit->ranges, g_array_unref);
		g_clear_pointer(&unit->functions, g_array_unref);
		g_clear_pointer(&unit->function_ranges, g_array_unref);
	}
	g_array_unref(lines->units);
	g_array_unref(lines->ranges);
	g_free(lines->go_table);
	bfd_file_free(lines->fallback);
	scopes_free(lines->scopes);
	split_files_free(lines->split_files);
	for_each_in(struct handle, handle, lines->handles) {
		dwarf_view_close(&handle->own);
		dwarf_view_close(&handle->alternate);
	}
	g_array_unref(lines->handles);
	g_free(lines);
}

enum debug_trouble lines_trouble(const Lines *lines)
{
	return lines->trouble;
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

static const char *full_path(Lines *lines, Dwarf_Die *unit, const char *file)
{
	if (!file || *file == '/')
		return file;
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!directory || g_str_has_prefix(file, directory))
		return file;
	g_autofree char *path = g_strconcat(directory, "/", file, NULL);
	return g_string_chunk_insert_const(lines->table->strings, path);
}

// libbfd moves the sections of a relocatable file about while it reads lines, so it is given
// an offset into a section in place of an address. `calls` may be NULL.
static struct code_line find_by_libbfd(Lines *lines, uint64_t address, GArray *calls)
{
	for (unsigned i = 0; i < lines->file->code->len; i++) {
		struct range code = g_array_index(lines->file->code, struct range, i);
		if (address < code.start || address >= code.end)
			continue;
		struct code_line line =
			bfd_file_line(lines->fallback, elf_file_section_name(lines->file, i),
				      address - code.start, lines->table->strings, calls);
		if (line.number && lines->trouble == DEBUG_DAMAGED)
			lines->trouble = DEBUG_FINE;
		return line;
	}
	return (struct code_line){ 0 };
}

struct code_line lines_find(Lines *lines, uint64_t address)
{
	if (lines->fallback)
		return find_by_libbfd(lines, address, NULL);
	if (lines->go_table)
		return go_table_line(lines->go_table, address);
	struct unit *unit = unit_at(lines, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;
	if (row && !dwarf_lineno(row, &number))
		return (struct code_line){ full_path(lines, &unit->die,
						     dwarf_linesrc(row, NULL, NULL)),
					   (uint32_t)number };
	Dwarf_Lines *rows;
	size_t count;
	if (unit && dwarf_hasattr(&unit->die, DW_AT_stmt_list) &&
	    dwarf_getsrclines(&unit->die, &rows, &count))
		lines->trouble = lines->trouble ?: DEBUG_DAMAGED;
	// As in opreport, a local symbol among code that has lines still shows its file, at line 0.
	const struct range *range = lines->file ? ranges_find(lines->table->ranges, address) : NULL;
	return (struct code_line){ range ? symbol_table_at(lines->table, range->item)->unit : NULL,
				   0 };
}

static void add_entry(const struct unit *unit, struct inlined entry, GArray *entries,
		      GArray *ranges)
{
	Dwarf_Attribute list;
	if (unit->split && dwarf_attr(&entry.die, DW_AT_ranges, &list))
		split_unit_ranges(unit->split, &list, entries->len, ranges);
	else
		add_ranges(ranges, &entry.die, entries->len);
	g_array_append_val(entries, entry);
}

static bool note_call(void *data, Dwarf_Die *die, uint32_t *parent)
{
	struct unit *unit = data;
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_subprogram) {
		*parent = NO_ID;
		if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
			add_entry(unit, (struct inlined){ .die = *die, .parent = NO_ID },
				  unit->functions, unit->function_ranges);
	}
	if (tag != DW_TAG_inlined_subroutine)
		return tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site;
	add_entry(unit, (struct inlined){ .die = *die, .parent = *parent }, unit->calls,
		  unit->ranges);
	*parent = unit->calls->len - 1;
	return true;
}

static void seek_split_unit(Lines *lines, struct unit *unit)
{
	if (!unit->split_sought && is_skeleton(&unit->die))
		unit->split = split_files_find(lines->split_files, &unit->die);
	unit->split_sought = true;
}

static void gather_calls(struct unit *unit)
{
	unit->calls = array_of(struct inlined);
	unit->ranges = array_of(struct range);
	unit->functions = array_of(struct inlined);
	unit->function_ranges = array_of(struct range);
	entries_walk(unit->split ? split_unit_root(unit->split) : &unit->die, note_call, unit);
	ranges_sort(unit->ranges);
	ranges_sort(unit->function_ranges);
}

static void index_calls(Lines *lines, struct unit *unit)
{
	seek_split_unit(lines, unit);
	gather_calls(unit);
	// clang can be told to leave the inlined calls in the skeleton too.
	if (!unit->split && !unit->calls->len && is_skeleton(&unit->die))
		lines->trouble = lines->trouble ?: DEBUG_NO_SPLIT_FILE;
}

struct units_ahead {
	const Lines *lines;
	const struct read_ahead *how;
	GPtrArray *units;
	uint32_t address_count; // what the progress is measured in
};

// This changes nothing that units share. Trouble is noted only when a look-up runs into it, and
// split units are left for then too, as their files are shared.
static void read_unit(void *data, size_t index, unsigned worker)
{
	const struct units_ahead *job = data;
	struct unit *unit = job->units->pdata[index];
	struct slice share = slice_of(job->address_count, index, job->units->len);
	progress_add(job->how->progress, share.end - share.start);
	Dwarf *dwarf = g_array_index(job->lines->handles, struct handle, worker).own.dwarf;
	Dwarf_Die die;
	if (!dwarf_offdie(dwarf, dwarf_dieoffset(&unit->die), &die))
		return;
	unit->die = die;
	if (job->how->inlines && !is_skeleton(&unit->die))
		gather_calls(unit);
	// libdw keeps the table, from which inlined calls take the names of their files too.
	Dwarf_Lines *rows;
	size_t count;
	if (job->how->lines || (unit->calls && unit->calls->len))
		dwarf_getsrclines(&unit->die, &rows, &count);
}

void lines_read_ahead(Lines *lines, const GArray *addresses, const struct read_ahead *how)
{
	g_autoptr(GPtrArray) units = g_ptr_array_new();
	for_each_in(const uint64_t, address, addresses) {
		const struct range *range = ranges_find(lines->ranges, *address);
		struct unit *unit =
			range ? &g_array_index(lines->units, struct unit, range->item) : NULL;
		if (!unit || unit->asked || unit->read_ahead || unit->split_sought)
			continue;
		unit->read_ahead = true;
		g_ptr_array_add(units, unit);
	}
	unsigned jobs = MIN(how->jobs, MIN(units->len, MOST_HANDLES));
	while (lines->handles->len < jobs)
		add_handle(lines);
	parallel_for(jobs, units->len, read_unit,
		     &(struct units_ahead){ lines, how, units, addresses->len });
}

// What is needed to read the entries that a unit's calls refer to.
struct reading {
	Lines *lines;
	struct unit *unit;
};

// A file's number counts in the line table of the unit that holds the attribute, which for a split
// unit is its skeleton's. dwarf_decl_file() would take DWARF 5's file 0 for none.
static struct code_line place_of(const struct reading *reading, Dwarf_Die *die,
				 unsigned file_attribute, unsigned line_attribute)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number = 0;
	Dwarf_Die holder;
	Dwarf_Half version;
	dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &number);
	if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &holder, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!file && version < 5))
		return (struct code_line){ NULL, (uint32_t)number };
	Dwarf_Die *own = &reading->unit->die, *table = reading->unit->split ? own : &holder;
	Dwarf_Files *files;
	const char *name = dwarf_getsrcfiles(table, &files, NULL)
				   ? NULL
				   : dwarf_filesrc(files, file, NULL, NULL);
	return (struct code_line){
		full_path(reading->lines, dwarf_hasattr(table, DW_AT_comp_dir) ? table : own, name),
		(uint32_t)number
	};
}

static char *place_as_text(void *reading, Dwarf_Die *die)
{
	struct code_line line = place_of(reading, die, DW_AT_decl_file, DW_AT_decl_line);
	return line.file ? g_strdup_printf("%s:%" PRIu32, base_name(line.file), line.number) : NULL;
}

static int language_of(struct unit *unit)
{
	return dwarf_srclang(unit->split ? split_unit_root(unit->split) : &unit->die);
}

static bool has_scopes(struct unit *unit)
{
	int language = language_of(unit);
	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11 && language != DW_LANG_Go;
}

// gcc gives a lambda's function no place, but only its class.
static Dwarf_Die declaring_entry(const struct reading *reading, Dwarf_Die *die)
{
	Dwarf_Die declared = *die;
	if (!dwarf_hasattr_integrate(die, DW_AT_decl_line) && has_scopes(reading->unit))
		scopes_step_out(reading->lines->scopes, &declared);
	return declared;
}

// Rust's older mangling spells all the closures of a function alike. This returns the name of one
// with its place, or NULL for any other function.
static char *name_of_closure(struct reading *reading, Dwarf_Die *die, const char *mangled)
{
	const char *ending = "{{closure}}";
	g_autofree char *plain =
		strstr(mangled, "closure") ? demangle(mangled, DEMANGLE_NORMAL) : NULL;
	g_autofree char *place =
		plain && g_str_has_suffix(plain, ending) ? place_as_text(reading, die) : NULL;
	return place ? g_strdup_printf("%.*s{closure at %s}", (int)(strlen(plain) - strlen(ending)),
				       plain, place)
		     : NULL;
}

static const char *mangled_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

// A mangled name holds the scope. gcc writes none for a function that is local to its file.
static const char *name_of(struct reading *reading, Dwarf_Die *die)
{
	const char *mangled = mangled_name(die);
	g_autofree char *made = NULL;
	if (mangled)
		made = name_of_closure(reading, die, mangled);
	else if (has_scopes(reading->unit))
		made = scopes_qualify(reading->lines->scopes, die, place_as_text, reading);
	return made ? g_string_chunk_insert_const(reading->lines->table->strings, made)
		    : mangled ?: dwarf_diename(die);
}

// Whether no other function of the image can have its name. Rust calls a function external in one
// crate and not in another.
static bool is_global(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	bool external = false;
	dwarf_formflag(dwarf_attr_integrate(die, DW_AT_external, &attribute), &external);
	int language = language_of(unit);
	return language == DW_LANG_Go || (external && language != DW_LANG_Rust);
}

static uint32_t declaration_of(struct unit *unit, struct inlined *entry, Dwarf_Die *declaring)
{
	const struct inlined_call *call = &entry->call;
	if (is_global(unit, &entry->die))
		return DECLARATION_GLOBAL;
	if (!call->name || !call->declared.file)
		return DECLARATION_UNKNOWN;
	// Without a mangled name, overloads may differ only in their columns, and the instances of
	// a template only in their names.
	bool is_bare = has_scopes(unit) && !mangled_name(&entry->die);
	Dwarf_Attribute attribute;
	Dwarf_Word column = 0;
	if (is_bare)
		dwarf_formudata(dwarf_attr_integrate(declaring, DW_AT_decl_column, &attribute),
				&column);
	// Units reach one header by several paths, such as "../include/a.h".
	g_autofree char *file = g_canonicalize_filename(call->declared.file, "/");
	g_autofree char *place =
		g_strdup_printf("%s:%" PRIu32 ":%" PRIu64 ":%s", file, call->declared.number,
				column, is_bare ? call->name : "");
	uint32_t hash = (uint32_t)XXH3_64bits(place, strlen(place));
	return MAX(hash, DECLARATION_GLOBAL + 1);
}

static void describe_call(Lines *lines, struct unit *unit, struct inlined *entry)
{
	struct reading reading = { lines, unit };
	Dwarf_Die declaring = declaring_entry(&reading, &entry->die);
	entry->call = (struct inlined_call){
		.name = name_of(&reading, &entry->die),
		.declared = place_of(&reading, &declaring, DW_AT_decl_file, DW_AT_decl_line),
		.site = place_of(&reading, &entry->die, DW_AT_call_file, DW_AT_call_line),
	};
	entry->call.declaration = declaration_of(unit, entry, &declaring);
	entry->described = true;
}

void lines_find_inlined(Lines *lines, uint64_t address, GArray *calls)
{
	if (lines->fallback)
		find_by_libbfd(lines, address, calls);
	if (lines->go_table)
		lines->trouble = DEBUG_ONLY_GO_TABLE;
	struct unit *unit = unit_at(lines, address);
	if (unit && !unit->calls)
		index_calls(lines, unit);
	const struct range *range = unit ? ranges_find(unit->ranges, address) : NULL;
	for (uint32_t at = range ? range->item : NO_ID; at != NO_ID;) {
		struct inlined *entry = &g_array_index(unit->calls, struct inlined, at);
		if (!entry->described)
			describe_call(lines, unit, entry);
		if (entry->call.name)
			g_array_append_val(calls, entry->call);
		else
			lines->trouble = lines->trouble ?: DEBUG_DAMAGED;
		at = entry->parent;
	}
}

struct inlined_call lines_find_outermost(Lines *lines, uint64_t address)
{
	struct unit *unit = unit_at(lines, address);
	if (unit && !unit->calls)
		index_calls(lines, unit);
	const struct range *range = unit ? ranges_find(unit->function_ranges, address) : NULL;
	if (!range)
		return (struct inlined_call){ 0 };
	struct inlined *entry = &g_array_index(unit->functions, struct inlined, range->item);
	if (!entry->described)
		describe_call(lines, unit, entry);
	return entry->call;
}

void lines_list_split_files(Lines *lines, const char *image_path, GArray *parts)
{
	for_each_in(struct unit, unit, lines->units)
		seek_split_unit(lines, unit);
	split_files_list(lines->split_files, image_path, parts);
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
			if (!g_strcmp0(full_path(lines, &unit->die, file), path) &&
			    line_table_checksum(table, i, md5))
				return true;
		}
	}
	return false;
}
