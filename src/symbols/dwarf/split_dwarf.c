#include "split_dwarf.h"

#include "../common/dwarf_numbers.h"
#include "../files/search_places.h"
#include "symbols/binary.h"

#include <dwarf.h>

struct SplitUnit {
	struct dwarf_view view;
	Dwarf_Die root;
	struct elf_file file; // closed if the unit is in the package
	char *stated_path;    // of the .dwo; relative if the compiler's directory was
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	Dwarf_Addr base; // from which its ranges count
	struct cursor entries, addresses, range_lists;
};

struct SplitFiles {
	const struct elf_build *build;
	GPtrArray *units;
	struct elf_file package; // the one that held the first unit to be found in any
	const char *refusal;     // of a file in the last search
};

static void split_unit_free(void *data)
{
	SplitUnit *unit = data;
	dwarf_view_close(&unit->view);
	elf_file_close(&unit->file);
	g_free(unit->stated_path);
	g_free(unit);
}

SplitFiles *split_files_new(const struct elf_build *build)
{
	SplitFiles *files = g_new(SplitFiles, 1);
	*files = (SplitFiles){ .build = build,
			       .units = g_ptr_array_new_with_free_func(split_unit_free) };
	return files;
}

void split_files_free(SplitFiles *files)
{
	g_ptr_array_unref(files->units);
	elf_file_close(&files->package);
	g_free(files);
}

// Returns the row of a unit, counted from 1, or 0. The index starts with a hash table of ids.
static uint32_t package_row(struct cursor *index, uint32_t slots, uint64_t id)
{
	struct cursor ids = cursor_take(index, slots, sizeof(uint64_t));
	struct cursor rows = cursor_take(index, slots, sizeof(uint32_t));
	uint64_t slot = id, step = id >> 32 | 1;
	for (uint32_t tries = 0; !index->overrun && tries < slots; tries++, slot += step) {
		slot &= slots - 1;
		struct cursor id_at = cursor_ahead(ids, slot * sizeof(uint64_t)),
			      row_at = cursor_ahead(rows, slot * sizeof(uint32_t));
		uint32_t row = cursor_u32(&row_at);
		if (!row || cursor_u64(&id_at) == id)
			return row;
	}
	return 0;
}

bool package_select_unit(struct cursor index, uint64_t id, struct dwarf_section *sections)
{
	// These are DWARF 5's DW_SECT_ numbers, which older releases of dwarf.h lack.
	static const uint32_t kinds[SPLIT_PIECES] = {
		[SPLIT_INFO] = 1, [SPLIT_ABBREV] = 3, [SPLIT_STR_OFFSETS] = 6, [SPLIT_RNGLISTS] = 8
	};
	// GNU's version 2 has no range lists, and uses their number for macros.
	enum { GNU_VERSION = 2 };
	size_t pieces = cursor_u32(&index) == GNU_VERSION ? SPLIT_RNGLISTS : SPLIT_PIECES;
	uint64_t columns = cursor_u32(&index), units = cursor_u32(&index);
	uint32_t row = package_row(&index, cursor_u32(&index), id);
	struct cursor heads = cursor_take(&index, columns, sizeof(uint32_t));
	struct cursor offsets = cursor_take(&index, columns * units, sizeof(uint32_t));
	struct cursor sizes = cursor_take(&index, columns * units, sizeof(uint32_t));
	if (!row || row > units || index.overrun)
		return false;
	cursor_take(&offsets, columns * (row - 1), sizeof(uint32_t));
	cursor_take(&sizes, columns * (row - 1), sizeof(uint32_t));
	while (cursor_left(&heads)) {
		uint32_t kind = cursor_u32(&heads), offset = cursor_u32(&offsets),
			 size = cursor_u32(&sizes);
		for (size_t i = 0; i < pieces; i++) {
			struct cursor rest = cursor_ahead(sections[i].bytes, offset);
			if (kinds[i] == kind)
				sections[i].bytes = cursor_take(&rest, size, 1);
		}
	}
	return true;
}

// The standard took these attributes over from a GNU extension, under new numbers.
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned standard, unsigned gnu,
			       Dwarf_Attribute *room)
{
	return dwarf_attr(die, standard, room) ?: dwarf_attr(die, gnu, room);
}

bool is_skeleton(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	return either(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute) != NULL;
}

// Returns the skeleton's part of one of the image's own sections.
static struct cursor part_of(const SplitFiles *files, const char *name, Dwarf_Attribute *start)
{
	Dwarf_Word offset = 0;
	dwarf_formudata(start, &offset);
	return cursor_ahead(elf_file_read_section(elf_build_lines(files->build), name), offset);
}

static bool find_root(SplitUnit *unit, uint64_t id)
{
	uint8_t kind;
	uint64_t own_id;
	int status;
	for (Dwarf_CU *at = NULL;
	     !(status = dwarf_get_units(unit->view.dwarf, at, &at, NULL, NULL, NULL, NULL));) {
		if (!dwarf_cu_info(at, &unit->version, &kind, &unit->root, NULL, &own_id,
				   &unit->address_size, &unit->offset_size) &&
		    kind == DW_UT_split_compile && own_id == id)
			return true;
	}
	if (status < 0 && !unit->view.refusal)
		unit->view.refusal = libdw_refusal();
	return false;
}

// Reads the skeleton's unit from a .dwo or a package, if that has it.
static bool read_unit(SplitFiles *files, const struct elf_file *file, Dwarf_Die *skeleton,
		      SplitUnit *unit)
{
	uint64_t id;
	if (!file->elf || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return false;
	Dwarf_Attribute attribute;
	unit->addresses =
		part_of(files, ".debug_addr",
			either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute));
	struct dwarf_section sections[] = {
		[SPLIT_INFO] = { .name = ".debug_info.dwo" },
		[SPLIT_ABBREV] = { .name = ".debug_abbrev.dwo" },
		[SPLIT_STR_OFFSETS] = { .name = ".debug_str_offsets.dwo" },
		[SPLIT_RNGLISTS] = { .name = ".debug_rnglists.dwo" },
		{ .name = ".debug_str.dwo" },
		{ ".debug_addr.dwo", unit->addresses },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (!sections[i].bytes.at)
			sections[i].bytes = elf_file_read_section(file, sections[i].name);
	}
	struct cursor index = elf_file_read_section(file, ".debug_cu_index");
	if (cursor_left(&index) && !package_select_unit(index, id, sections))
		return false;
	if (!cursor_left(&sections[SPLIT_INFO].bytes))
		return false;
	unit->view = dwarf_view_open(file, sections, G_N_ELEMENTS(sections));
	if (!find_root(unit, id)) {
		files->refusal = files->refusal ?: unit->view.refusal;
		dwarf_view_close(&unit->view);
		return false;
	}
	dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &unit->base);
	unit->entries = sections[SPLIT_INFO].bytes;
	unit->range_lists =
		unit->version >= 5
			? sections[SPLIT_RNGLISTS].bytes
			: part_of(files, ".debug_ranges",
				  dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute));
	return true;
}

// Opens as `file` the first that has the unit, of those at the paths and those under --image-path
// with the base name of the first path.
static bool search(SplitFiles *files, const char *const *paths, Dwarf_Die *skeleton,
		   SplitUnit *unit, struct elf_file *file)
{
	const struct places *places = files->build->places;
	size_t count = g_strv_length((char **)paths);
	g_autoptr(GPtrArray) others = places_by_name(places, base_name(*paths));
	for (size_t i = 0; i < count + others->len; i++) {
		g_autofree char *path = i < count ? places_at_path(places, paths[i])
						  : g_strdup(others->pdata[i - count]);
		if (path && elf_file_open(file, path) && read_unit(files, file, skeleton, unit))
			return true;
		elf_file_close(file);
	}
	return false;
}

static bool find_in_package(SplitFiles *files, Dwarf_Die *skeleton, SplitUnit *unit)
{
	if (files->package.elf)
		return read_unit(files, &files->package, skeleton, unit);
	const struct elf_build *build = files->build;
	const char *image = places_inside_root(build->places, build->image.path);
	const char *debug = places_inside_root(build->places, elf_build_lines(build)->path);
	g_autofree char *by_image = g_strconcat(image, ".dwp", NULL);
	g_autofree char *by_debug_file = g_strconcat(debug, ".dwp", NULL);
	return search(files, (const char *[]){ by_image, by_debug_file, NULL }, skeleton, unit,
		      &files->package);
}

// Returns a path as seen from the directory of an image, without any "..". The caller frees it.
static char *beside(const char *image, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(image);
	g_autofree char *absolute = g_canonicalize_filename(directory, "/");
	return g_canonicalize_filename(path, absolute);
}

static bool find_own_file(SplitFiles *files, Dwarf_Die *skeleton, SplitUnit *unit)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(either(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	if (!name)
		return false;
	unit->stated_path = g_build_filename(*name == '/' ? "/" : directory ?: ".", name, NULL);
	// A build tree may have been moved with the image in it.
	const char *image = places_inside_root(files->build->places, files->build->image.path);
	g_autofree char *as_stated = beside(image, unit->stated_path);
	g_autofree char *moved = beside(image, name);
	g_autofree char *flattened = beside(image, base_name(name));
	return search(files,
		      (const char *[]){ as_stated, unit->stated_path, moved, flattened, NULL },
		      skeleton, unit, &unit->file);
}

SplitUnit *split_files_find(SplitFiles *files, Dwarf_Die *skeleton, const char **refusal)
{
	files->refusal = NULL;
	SplitUnit *unit = g_new0(SplitUnit, 1);
	if (!files->build->places ||
	    (!find_in_package(files, skeleton, unit) && !find_own_file(files, skeleton, unit))) {
		split_unit_free(unit);
		*refusal = files->refusal;
		return NULL;
	}
	g_ptr_array_add(files->units, unit);
	return unit;
}

void split_files_list(const SplitFiles *files, const char *image_path, GArray *parts)
{
	if (files->package.path) {
		struct binary_part part = { files->package.path,
					    g_strconcat(image_path, ".dwp", NULL) };
		g_array_append_val(parts, part);
	}
	for_each_pointer(const SplitUnit, unit, files->units) {
		if (!unit->file.path)
			continue;
		struct binary_part part = { unit->file.path,
					    beside(image_path, unit->stated_path) };
		g_array_append_val(parts, part);
	}
}

Dwarf_Die *split_unit_root(SplitUnit *unit)
{
	return &unit->root;
}

// Reads an index into the unit's addresses, and returns the address.
static uint64_t take_indexed(const SplitUnit *unit, struct cursor *in)
{
	struct cursor addresses = unit->addresses;
	cursor_take(&addresses, cursor_uleb128(in), unit->address_size);
	return cursor_word(&addresses, unit->address_size);
}

// These read one entry of a range list, and fail at its end. An entry may only change the base.
static bool take_dwarf_5_range(const SplitUnit *unit, struct cursor *in, uint64_t *base,
			       struct range *range)
{
	unsigned kind = cursor_byte(in);
	switch (kind) {
	case DW_RLE_base_addressx:
		*base = take_indexed(unit, in);
		return true;
	case DW_RLE_startx_endx:
	case DW_RLE_startx_length:
		range->start = take_indexed(unit, in);
		range->end = kind == DW_RLE_startx_endx ? take_indexed(unit, in)
							: range->start + cursor_uleb128(in);
		return true;
	case DW_RLE_offset_pair:
		range->start = *base + cursor_uleb128(in);
		range->end = *base + cursor_uleb128(in);
		return true;
	default: // The other kinds hold addresses, which a file that is never linked cannot have.
		return false;
	}
}

static bool take_dwarf_4_range(const SplitUnit *unit, struct cursor *in, uint64_t *base,
			       struct range *range)
{
	uint64_t start = cursor_word(in, unit->address_size),
		 end = cursor_word(in, unit->address_size);
	if (start == (unit->address_size == 8 ? UINT64_MAX : UINT32_MAX))
		*base = end;
	else
		*range = (struct range){ .start = *base + start, .end = *base + end };
	return start || end;
}

// libdw cannot read these lists, because it has not seen the skeleton that they count from.
void split_unit_ranges(const SplitUnit *unit, const Dwarf_Attribute *list, uint32_t item,
		       GArray *ranges)
{
	enum { REST_OF_HEADER = 8 }; // the version, two sizes and the number of offsets
	struct cursor value = cursor_ahead(unit->entries, (size_t)(list->valp - unit->entries.at));
	struct cursor in = unit->range_lists;
	if (list->form == DW_FORM_rnglistx) {
		size_t offset_size;
		struct cursor section = in;
		in = cursor_ahead(cursor_take_dwarf_unit(&section, &offset_size), REST_OF_HEADER);
		struct cursor offsets = in;
		cursor_take(&offsets, cursor_uleb128(&value), offset_size);
		cursor_skip(&in, cursor_word(&offsets, offset_size));
	} else {
		cursor_skip(&in, cursor_word(&value, unit->offset_size));
	}
	for (uint64_t base = unit->base;;) {
		struct range range = { 0 };
		if (!(unit->version >= 5 ? take_dwarf_5_range
					 : take_dwarf_4_range)(unit, &in, &base, &range) ||
		    in.overrun)
			return;
		ranges_add(ranges, range.start, range.end, item);
	}
}
