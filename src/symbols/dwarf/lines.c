#include "lines.h"

#include "../files/bfd_file.h"
#include "../files/search_places.h"
#include "../names/go_table.h"
#include "bare_tables.h"
#include "base/parallel.h"
#include "call_names.h"
#include "checksums.h"
#include "unit_functions.h"

#include <dwarf.h>

// Each handle keeps its own list of the units, which takes time and memory.
enum { MOST_HANDLES = 8 };

// Real code is claimed by far fewer units. The bound keeps look-ups quick in a damaged file.
enum { MOST_CLAIMS = 64 };

struct unit {
	Dwarf_Die die;
	const char *directory; // once it is asked
	bool asked, split_sought, read_ahead;
	SplitUnit *split;           // or NULL
	const char *split_refusal;  // why it is NULL although there is a file
	LineTable *table;           // NULL until asked for, and if the unit has none
	struct unit_functions code; // all zeros until asked for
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
	GArray *handles;  // struct handle; none until the units are needed
	BareTables *bare; // NULL unless lines have been found without them
	Checksums *checksums;
	SplitFiles *split_files;
	Scopes *scopes;
	BfdFile *relocatable; // libdw does not fill in the addresses of such a file
	GoTable *go_table;
	LiveCode live;
	struct line_sections own_sections, alternate_sections;
	GHashTable *other_tables; // Dwarf_CU -> LineTable, for units that inlined calls refer to
	GArray *units, *ranges;
	struct binary_trouble trouble;
};

// `refusal` may be NULL.
static void note_trouble(Lines *lines, enum debug_trouble kind, const char *refusal)
{
	if (!lines->trouble.kind)
		lines->trouble = (struct binary_trouble){ kind, refusal };
}

static const char *directory_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

// Returns NULL if the unit has no line table.
static LineTable *open_table(const struct line_sections *sections, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return NULL;
	// An offset that cannot be read gives a damaged table.
	Dwarf_Word offset;
	return line_table_new(sections, dwarf_formudata(&attribute, &offset) ? UINT64_MAX : offset,
			      directory_of(unit));
}

static void read_lines(const Lines *lines, struct unit *unit)
{
	unit->table = unit->table ?: open_table(&lines->own_sections, &unit->die);
	if (unit->table)
		line_table_read_rows(unit->table, &lines->live);
}

static uint64_t dropped_end_of(const struct unit *unit)
{
	return unit->table ? line_table_dropped_end(unit->table) : 0;
}

// The units are asked for their ranges, because clang writes no .debug_aranges. Those that
// `perf inject` and OProfile write for generated code have only their lines to tell.
static void add_unit(Lines *lines, struct unit unit)
{
	uint32_t index = lines->units->len;
	int tag = dwarf_tag(&unit.die);
	if (tag == DW_TAG_invalid || !entry_add_ranges(&unit.die, index, lines->ranges))
		note_trouble(lines, DEBUG_DAMAGED, libdw_refusal());
	if (tag == DW_TAG_compile_unit && !dwarf_hasattr(&unit.die, DW_AT_ranges) &&
	    !dwarf_hasattr(&unit.die, DW_AT_high_pc))
		read_lines(lines, &unit);
	if (unit.table) {
		for_each_in(const struct range, sequence, line_table_sequences(unit.table))
			ranges_add(lines->ranges, sequence->start, sequence->end, index);
		if (line_table_is_damaged(unit.table))
			note_trouble(lines, DEBUG_DAMAGED, NULL);
	}
	g_array_append_val(lines->units, unit);
}

static bool may_be_live(void *code, const struct range *range)
{
	return live_code_may_hold(code, range->start, range->end);
}

static void index_units(Lines *lines, Dwarf *dwarf)
{
	struct unit unit = { 0 };
	int status;
	for (Dwarf_CU *at = NULL;
	     !(status = dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.die, NULL));)
		add_unit(lines, unit);
	if (status < 0)
		note_trouble(lines, DEBUG_DAMAGED, libdw_refusal());
	ranges_filter(lines->ranges, may_be_live, &lines->live);
	ranges_sort(lines->ranges);
	// Linkers keep the first copy of a function, and may point the other copies' units at it.
	ranges_drop_twins(lines->ranges, NULL, NULL);
	if (!lines->ranges->len)
		note_trouble(lines, lines->units->len ? DEBUG_ABSENT : DEBUG_DAMAGED, NULL);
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

static bool has_linked_dwarf(const Lines *lines)
{
	return lines->file && lines->file->header.e_type != ET_REL;
}

static bool may_do_without_units(const Lines *lines, const struct read_ahead *how)
{
	return !how->inlines && !lines->handles->len &&
	       elf_file_is_packed(lines->file, ".debug_info");
}

void lines_list_sections(const Lines *lines, const struct read_ahead *how, GArray *sections)
{
	if (!has_linked_dwarf(lines))
		return;
	bool only_lines = may_do_without_units(lines, how);
	dwarf_list_sections(lines->file, only_lines, sections);
	if (!only_lines)
		dwarf_list_sections(&lines->build->alternate, false, sections);
}

static void find_sections(Lines *lines)
{
	lines->own_sections = line_sections_of(lines->file, &lines->build->alternate);
}

// Does nothing if they are open already.
static void open_units(Lines *lines)
{
	if (!has_linked_dwarf(lines) || lines->handles->len)
		return;
	const struct elf_file *alternate = &lines->build->alternate;
	struct handle first = add_handle(lines);
	const char *refusal = first.own.refusal ?: first.alternate.refusal;
	if (refusal)
		note_trouble(lines, DEBUG_DAMAGED, refusal);
	g_autofree char *build_id = NULL;
	if (!alternate->elf && elf_file_alternate_link(lines->file, &build_id))
		note_trouble(lines, DEBUG_NO_ALTERNATE_FILE, NULL);
	find_sections(lines);
	lines->alternate_sections = line_sections_of(alternate, alternate);
	if (first.own.dwarf)
		index_units(lines, first.own.dwarf);
}

Lines *lines_new(const struct elf_build *build, struct symbol_table *table)
{
	Lines *lines = g_new(Lines, 1);
	*lines = (Lines){ .build = build,
			  .table = table,
			  .handles = array_of(struct handle),
			  .split_files = split_files_new(build),
			  .scopes = scopes_new(),
			  .checksums = checksums_new(table->strings),
			  .other_tables = g_hash_table_new_full(NULL, NULL, NULL,
								(GDestroyNotify)line_table_free),
			  .units = array_of(struct unit),
			  .ranges = array_of(struct range) };
	const struct elf_file *file = elf_build_lines(build);
	if (!elf_file_has_lines(file)) {
		lines->go_table = go_table_find(&build->image);
		if (build->image.elf && !lines->go_table)
			note_trouble(lines, DEBUG_ABSENT, NULL);
		return lines;
	}
	lines->file = file;
	if (file->header.e_type != ET_REL) {
		lines->live = live_code_of(file, table);
	} else if (file->path) {
		lines->relocatable = bfd_file_open(file->path, build->places->confined);
		// It counts as damaged until libbfd has found a line in it.
		note_trouble(lines, DEBUG_DAMAGED, NULL);
	}
	return lines;
}

void lines_free(Lines *lines)
{
	for_each_in(struct unit, unit, lines->units) {
		g_clear_pointer(&unit->table, line_table_free);
		unit_functions_clear(&unit->code);
	}
	g_clear_pointer(&lines->bare, bare_tables_free);
	checksums_free(lines->checksums);
	g_array_unref(lines->units);
	g_array_unref(lines->ranges);
	g_hash_table_unref(lines->other_tables);
	live_code_clear(&lines->live);
	g_free(lines->go_table);
	bfd_file_free(lines->relocatable);
	scopes_free(lines->scopes);
	split_files_free(lines->split_files);
	for_each_in(struct handle, handle, lines->handles) {
		dwarf_view_close(&handle->own);
		dwarf_view_close(&handle->alternate);
	}
	g_array_unref(lines->handles);
	g_free(lines);
}

struct binary_trouble lines_trouble(const Lines *lines)
{
	return lines->trouble;
}

static void seek_split_unit(Lines *lines, struct unit *unit)
{
	if (unit->split_sought || !is_skeleton(&unit->die))
		return;
	unit->split = split_files_find(lines->split_files, &unit->die, &unit->split_refusal);
	unit->split_sought = true;
}

static void read_functions(const Lines *lines, struct unit *unit)
{
	if (!unit->code.entries)
		unit->code = unit_functions_read(&unit->die, unit->split, &lines->live,
						 dropped_end_of(unit));
}

// Returns the entry of the function at an address, or NULL.
static struct code_entry *function_at(Lines *lines, struct unit *unit, uint64_t address)
{
	seek_split_unit(lines, unit);
	read_functions(lines, unit);
	const struct range *range = ranges_find(unit->code.functions, address);
	return range ? &g_array_index(unit->code.entries, struct code_entry, range->item) : NULL;
}

// What is needed to read a unit's entries, and those that they refer to.
struct reading {
	Lines *lines;
	struct unit *unit;
};

// Where the linker has folded equal functions into one, each still has its sequence of lines. That
// of the function which we show is the first to start at or after its declaration.
static uint64_t nearness_to_function(void *data, const struct range *sequence)
{
	const struct reading *reading = data;
	struct code_entry *function = function_at(reading->lines, reading->unit, sequence->start);
	Dwarf_Attribute attribute;
	Dwarf_Word declared;
	if (!function ||
	    dwarf_formudata(entry_attribute(&function->die, DW_AT_decl_line, &attribute),
			    &declared))
		return 0;
	uint32_t first = line_table_opening(reading->unit->table, sequence->item).number;
	return first >= declared ? UINT64_MAX - (first - declared) : 0;
}

static struct unit *ask_unit(Lines *lines, uint32_t index)
{
	struct unit *unit = &g_array_index(lines->units, struct unit, index);
	if (unit->asked)
		return unit;
	unit->asked = true;
	read_lines(lines, unit);
	if (!unit->table)
		return unit;
	unit->directory = directory_of(&unit->die);
	checksums_add_table(lines->checksums, unit->table, unit->directory);
	if (line_table_is_damaged(unit->table))
		note_trouble(lines, DEBUG_DAMAGED, NULL);
	ranges_drop_twins(line_table_sequences(unit->table), nearness_to_function,
			  &(struct reading){ lines, unit });
	return unit;
}

// A unit's range may be a later piece of a dropped section, and so look live. Its lines tell.
static struct unit *unit_at(Lines *lines, uint64_t address)
{
	open_units(lines);
	const struct range *range = ranges_find(lines->ranges, address);
	for (int claims = 0; range && claims < MOST_CLAIMS; claims++) {
		struct unit *unit = ask_unit(lines, range->item);
		if (address >= dropped_end_of(unit) || line_table_find(unit->table, address))
			return unit;
		range = ranges_find_outer(lines->ranges, range, address);
	}
	return NULL;
}

// `table` may be NULL.
static const char *full_path(Lines *lines, const char *directory, LineTable *table, uint64_t index)
{
	return table ? line_table_file(table, index, directory, lines->table->strings) : NULL;
}

// Returns the table that may hold an address, or NULL, and the directory that its paths count from.
static LineTable *table_at(Lines *lines, uint64_t address, const char **directory)
{
	LineTable *table;
	if (lines->bare && !lines->handles->len && bare_tables_find(lines->bare, address, &table)) {
		if (table)
			checksums_add_table(lines->checksums, table,
					    *directory = line_table_directory(table));
		return table;
	}
	const struct unit *unit = unit_at(lines, address);
	*directory = unit ? unit->directory : NULL;
	return unit ? unit->table : NULL;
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
			bfd_file_line(lines->relocatable, elf_file_section_name(lines->file, i),
				      address - code.start, lines->table->strings, calls);
		if (line.number)
			lines->trouble.kind = DEBUG_FINE;
		return line;
	}
	return (struct code_line){ 0 };
}

struct code_line lines_find(Lines *lines, uint64_t address)
{
	if (lines->relocatable)
		return find_by_libbfd(lines, address, NULL);
	if (lines->go_table)
		return go_table_line(lines->go_table, address);
	const char *directory = NULL;
	LineTable *table = table_at(lines, address, &directory);
	const struct line_row *row = table ? line_table_find(table, address) : NULL;
	if (row)
		return (struct code_line){ full_path(lines, directory, table, row->file),
					   row->number };
	// As in opreport, a local symbol among code that has lines still shows its file, at line 0.
	const struct range *range = lines->file ? ranges_find(lines->table->ranges, address) : NULL;
	return (struct code_line){ range ? symbol_table_at(lines->table, range->item)->unit : NULL,
				   0 };
}

struct units_ahead {
	const Lines *lines;
	const struct read_ahead *how;
	GPtrArray *units;
};

// This changes nothing that units share. Trouble is noted only when a look-up runs into it, and
// split units are left for then too, as their files are shared.
static void read_unit(void *data, size_t index, unsigned worker)
{
	const struct units_ahead *job = data;
	struct unit *unit = job->units->pdata[index];
	progress_add(job->how->progress, 1);
	Dwarf *dwarf = g_array_index(job->lines->handles, struct handle, worker).own.dwarf;
	Dwarf_Die die;
	if (!dwarf_offdie(dwarf, dwarf_dieoffset(&unit->die), &die))
		return;
	unit->die = die;
	read_lines(job->lines, unit);
	if (job->how->inlines && !is_skeleton(&unit->die))
		read_functions(job->lines, unit);
}

void lines_read_ahead(Lines *lines, const GArray *addresses, const struct read_ahead *how)
{
	if (has_linked_dwarf(lines) && may_do_without_units(lines, how)) {
		find_sections(lines);
		lines->bare = lines->bare
				      ?: bare_tables_new(&lines->own_sections, &lines->live,
							 addresses, how);
		if (lines->bare)
			return;
		g_autoptr(GArray) sections = array_of(struct stored_section);
		lines_list_sections(lines, &(struct read_ahead){ .inlines = true }, sections);
		dwarf_unpack_sections(sections, how->jobs, how->progress);
	}
	open_units(lines);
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
	progress_set(how->progress, "reading debug data", 0, units->len);
	parallel_for(jobs, units->len, read_unit, &(struct units_ahead){ lines, how, units });
}

// Returns the line table of a unit that entries refer to, or NULL. Only its files are read.
static LineTable *other_table(Lines *lines, Dwarf_Die *unit)
{
	LineTable *table = g_hash_table_lookup(lines->other_tables, unit->cu);
	if (table)
		return table;
	bool is_shared = false;
	for_each_in(const struct handle, handle, lines->handles)
		is_shared |= handle->alternate.dwarf == dwarf_cu_getdwarf(unit->cu);
	table = open_table(is_shared ? &lines->alternate_sections : &lines->own_sections, unit);
	if (table)
		g_hash_table_insert(lines->other_tables, unit->cu, table);
	return table;
}

// A file's number counts in the line table of the unit that holds the attribute, which for a split
// unit is its skeleton's.
static const char *file_of(void *data, Dwarf_Die *holder, uint64_t file)
{
	const struct reading *reading = data;
	struct unit *own = reading->unit;
	if (own->split || holder->cu == own->die.cu)
		return full_path(reading->lines, own->directory, own->table, file);
	return full_path(reading->lines, directory_of(holder) ?: directory_of(&own->die),
			 other_table(reading->lines, holder), file);
}

static struct inlined_call describe(Lines *lines, struct unit *unit, struct code_entry *entry)
{
	if (entry->described)
		return entry->call;
	struct describer describer = {
		.language = dwarf_srclang(unit->split ? split_unit_root(unit->split) : &unit->die),
		.scopes = lines->scopes,
		.strings = lines->table->strings,
		.file_of = file_of,
		.data = &(struct reading){ lines, unit },
	};
	entry->call = describe_call(&describer, &entry->die);
	entry->described = true;
	return entry->call;
}

// Returns the unit at an address with its functions read, or NULL.
static struct unit *unit_with_functions(Lines *lines, uint64_t address)
{
	if (lines->go_table)
		note_trouble(lines, DEBUG_ONLY_GO_TABLE, NULL);
	struct unit *unit = unit_at(lines, address);
	if (!unit)
		return NULL;
	seek_split_unit(lines, unit);
	read_functions(lines, unit);
	const char *refusal = unit->code.refusal ?: unit->split_refusal;
	if (refusal)
		note_trouble(lines, DEBUG_DAMAGED, refusal);
	// clang can be told to leave the inlined calls in the skeleton too.
	if (!unit->split && !unit->code.calls->len && is_skeleton(&unit->die))
		note_trouble(lines, DEBUG_NO_SPLIT_FILE, NULL);
	return unit;
}

void lines_find_inlined(Lines *lines, uint64_t address, GArray *calls)
{
	if (lines->relocatable)
		find_by_libbfd(lines, address, calls);
	struct unit *unit = unit_with_functions(lines, address);
	const struct range *range = unit ? ranges_find(unit->code.calls, address) : NULL;
	if (!range)
		return;
	struct code_entry *all = (struct code_entry *)unit->code.entries->data;
	for (uint32_t at = range->item; all[at].parent != NO_ID; at = all[at].parent) {
		struct inlined_call call = describe(lines, unit, &all[at]);
		if (call.name)
			g_array_append_val(calls, call);
		else
			note_trouble(lines, DEBUG_DAMAGED, NULL);
	}
}

struct inlined_call lines_find_outermost(Lines *lines, uint64_t address)
{
	struct unit *unit = unit_with_functions(lines, address);
	struct code_entry *function = unit ? function_at(lines, unit, address) : NULL;
	return function ? describe(lines, unit, function) : (struct inlined_call){ 0 };
}

void lines_list_split_files(Lines *lines, const char *image_path, GArray *parts)
{
	open_units(lines);
	for_each_in(struct unit, unit, lines->units)
		seek_split_unit(lines, unit);
	split_files_list(lines->split_files, image_path, parts);
}

bool lines_find_checksum(Lines *lines, const char *path, uint8_t md5[MD5_SIZE])
{
	return checksums_find(lines->checksums, path, md5);
}
