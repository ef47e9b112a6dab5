// Puts the parts of a Binary together, and reads each when it is first asked for.
#include "dwarf/dwarf_view.h"
#include "dwarf/function_bounds.h"
#include "dwarf/lines.h"
#include "dwarf/unwind_tables.h"
#include "elf_binary.h"
#include "files/debug_files.h"
#include "io/files.h"
#include "jit_code.h"
#include "names/elf_symbols.h"
#include "names/go_table.h"
#include "names/plt_stubs.h"
#include "names/text_symbols.h"

#include <elfutils/libdwelf.h>

struct Binary {
	struct elf_build build; // a listing has no files here
	struct symbol_table table;
	GArray *segments;      // GElf_Phdr, the loaded ones
	GArray *stub_sections; // struct range
	struct elf_machine machine;
	bool has_dwarf, is_go;
	Generated *generated; // NULL unless the code is
	GBytes *holder;       // of that code, or NULL
	// What went wrong with the symbols or, under the lock, with the unwind tables.
	struct binary_trouble trouble;

	// The lock guards the parts below, which are NULL until they are needed, and the table's
	// strings, to which they add.
	pthread_mutex_t lock;
	GArray *stubs;           // struct code_symbol, by address
	GArray *function_bounds; // struct range
	Lines *lines;
	bool lines_asked; // for more than reading ahead
	bool debug_frame_mended, unwind_tables_checked;
	UnwindTables *unwind_tables;
};

static Binary *binary_new(const struct elf_build *build)
{
	Binary *binary = g_new0(Binary, 1);
	binary->build = *build;
	symbol_table_init(&binary->table);
	binary->segments = elf_file_segments(&build->image);
	binary->stub_sections = stubs_find_sections(&build->image);
	pthread_mutex_init(&binary->lock, NULL);
	return binary;
}

void binary_free(Binary *binary)
{
	if (!binary)
		return;
	g_clear_pointer(&binary->lines, lines_free);
	g_clear_pointer(&binary->unwind_tables, unwind_tables_free);
	g_clear_pointer(&binary->stubs, g_array_unref);
	g_clear_pointer(&binary->generated, generated_free);
	g_clear_pointer(&binary->holder, g_bytes_unref);
	g_clear_pointer(&binary->function_bounds, g_array_unref);
	elf_file_close(&binary->build.image);
	elf_file_close(&binary->build.debug);
	elf_file_close(&binary->build.alternate);
	elf_file_close(&binary->build.mini);
	g_array_unref(binary->stub_sections);
	g_array_unref(binary->segments);
	symbol_table_clear(&binary->table);
	pthread_mutex_destroy(&binary->lock);
	g_free(binary);
}

Binary *binary_from_elf_file(const struct elf_file *image, const struct places *places)
{
	Binary *binary = binary_new(&(struct elf_build){ .image = *image, .places = places });
	debug_files_attach(&binary->build);
	binary->has_dwarf = elf_file_has_lines(elf_build_lines(&binary->build));
	binary->is_go = is_go_program(image);
	binary->machine = (struct elf_machine){ image->header.e_machine,
						image->header.e_ident[EI_CLASS] == ELFCLASS64,
						image->header.e_ident[EI_DATA] == ELFDATA2MSB };
	const char *refusal = elf_read_symbols(&binary->table, &binary->build);
	if (refusal)
		binary->trouble = (struct binary_trouble){ DEBUG_BAD_SYMBOLS, refusal };
	binary_release_pages(binary);
	return binary;
}

void binary_release_pages(const Binary *binary)
{
	elf_file_release_pages(&binary->build.image);
	elf_file_release_pages(&binary->build.debug);
}

Binary *binary_from_elf_bytes(const void *bytes, size_t size)
{
	struct elf_file image = { 0 };
	return elf_file_copy(&image, bytes, size) ? binary_from_elf_file(&image, NULL) : NULL;
}

Binary *binary_from_kallsyms(struct span lines)
{
	Binary *binary = binary_new(&(struct elf_build){ 0 });
	kallsyms_read_symbols(&binary->table, lines);
	return binary;
}

Binary *binary_from_jit_map(struct span lines)
{
	Binary *binary = binary_new(&(struct elf_build){ 0 });
	jit_map_read_symbols(&binary->table, lines);
	return binary;
}

Binary *binary_from_generated(const struct generated_function *functions, size_t count,
			      GBytes *holder, struct elf_machine machine)
{
	Binary *binary = binary_new(&(struct elf_build){ 0 });
	binary->machine = machine;
	binary->holder = holder ? g_bytes_ref(holder) : NULL;
	binary->generated = generated_new(functions, count, &binary->table);
	return binary;
}

const char *binary_file(const Binary *binary)
{
	return binary->build.image.path;
}

const char *binary_debug_file(const Binary *binary)
{
	return binary->build.debug.path;
}

const char *binary_root(const Binary *binary)
{
	const struct places *places = binary->build.places;
	if (!places || !places->confined)
		return NULL;
	// A file from debuginfod lies outside every root, yet its sources must be sought inside.
	const char *root = places_root_of(places, binary_file(binary)) ?: places->roots->pdata[0];
	return *root ? root : "/";
}

struct span binary_image_bytes(const Binary *binary)
{
	return binary->build.image.elf ? span_of_bytes(binary->build.image.bytes) : span_of("");
}

const char *binary_debug_link(const Binary *binary)
{
	GElf_Word checksum;
	return dwelf_elf_gnu_debuglink(binary->build.image.elf, &checksum);
}

struct elf_machine binary_machine(const Binary *binary)
{
	return binary->machine;
}

const char *binary_build_id(const Binary *binary)
{
	return binary->build.image.build_id;
}

const struct stat *binary_status(const Binary *binary)
{
	return &binary->build.image.status;
}

uint64_t binary_text_address(const Binary *binary)
{
	const struct elf_file *image = &binary->build.image;
	for (unsigned i = 0; image->code && i < image->code->len; i++) {
		if (!strcmp(elf_file_section_name(image, i), ".text"))
			return g_array_index(image->code, struct range, i).start;
	}
	return 0;
}

size_t binary_symbol_count(const Binary *binary)
{
	return binary->table.ranges->len;
}

bool binary_anchor(const Binary *binary, const char *name, uint64_t *address)
{
	*address = symbol_table_anchor(&binary->table, name);
	return *address != 0;
}

static int compare_to_stub(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct code_symbol *stub = item;
	return address < stub->address ? -1 : address - stub->address >= stub->size;
}

const struct code_symbol *binary_stub_at(Binary *binary, uint64_t address)
{
	if (!ranges_find(binary->stub_sections, address))
		return NULL;
	pthread_mutex_lock(&binary->lock);
	if (!binary->stubs)
		binary->stubs = stubs_read(&binary->build, binary->stub_sections, &binary->table);
	pthread_mutex_unlock(&binary->lock);
	return binary->stubs->len ? bsearch(&address, binary->stubs->data, binary->stubs->len,
					    sizeof(struct code_symbol), compare_to_stub)
				  : NULL;
}

const struct code_symbol *binary_symbol(const Binary *binary, uint32_t index)
{
	return symbol_table_at(&binary->table, index);
}

uint32_t binary_find_symbol(const Binary *binary, uint64_t address, enum symbol_extent extent)
{
	if (extent == EXTENT_STATED || binary->table.sizes_bind) {
		const struct range *range = ranges_find(binary->table.ranges, address);
		return range ? range->item : NO_ID;
	}
	const struct range *range = ranges_floor(binary->table.ranges, address);
	return range && (address < range->end ||
			 address - range->start < binary_symbol(binary, range->item)->reach)
		       ? range->item
		       : NO_ID;
}

uint32_t binary_find_run(const Binary *binary, uint64_t address, uint32_t *near, uint64_t *length)
{
	// Stubs are not read until one is hit, so among them a run ends wherever one could start.
	enum { STUB_ALIGNMENT = 4 };
	uint64_t by_stubs;
	if (ranges_find_run(binary->stub_sections, address, NULL, &by_stubs))
		by_stubs = STUB_ALIGNMENT - address % STUB_ALIGNMENT;
	const struct range *range = ranges_find_run(binary->table.ranges, address, near, length);
	*length = MIN(*length, by_stubs);
	return range ? range->item : NO_ID;
}

bool binary_is_stripped(const Binary *binary)
{
	return binary->build.image.elf && binary->table.sizes_bind;
}

// The caller holds the lock.
static void mend_debug_frame(Binary *binary)
{
	if (!binary->debug_frame_mended)
		debug_frame_hide_dropped(&binary->build, &binary->table);
	binary->debug_frame_mended = true;
}

bool binary_find_function(Binary *binary, uint64_t address, struct code_symbol *function,
			  uint64_t *length)
{
	pthread_mutex_lock(&binary->lock);
	if (!binary->function_bounds) {
		mend_debug_frame(binary);
		binary->function_bounds = function_bounds_read(&binary->build);
	}
	pthread_mutex_unlock(&binary->lock);
	const struct range *bounds =
		ranges_find_run(binary->function_bounds, address, NULL, length);
	// Only a damaged table has a function of 4 GB.
	if (!bounds || bounds->end - bounds->start > UINT32_MAX)
		return false;
	// Assembly code often has a symbol that states no size, or too small a one.
	const struct range *named = ranges_floor(binary->table.ranges, bounds->start);
	if (named && named->start == bounds->start)
		*function = *binary_symbol(binary, named->item);
	else
		*function = (struct code_symbol){ .address = bounds->start };
	function->size = function->reach = code_size(bounds->end - bounds->start);
	return true;
}

uint64_t binary_same_segment_for(const Binary *binary, uint64_t offset)
{
	uint64_t distance = UINT64_MAX;
	for_each_in(const GElf_Phdr, segment, binary->segments) {
		uint64_t edge = offset < segment->p_offset ? segment->p_offset
							   : segment->p_offset + segment->p_filesz;
		distance = edge > offset ? MIN(distance, edge - offset) : distance;
	}
	return distance;
}

bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address)
{
	for_each_in(const GElf_Phdr, segment, binary->segments) {
		if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct span binary_code_at(Binary *binary, uint64_t address)
{
	uint32_t index = binary_find_symbol(binary, address, EXTENT_TO_NEXT);
	const struct code_symbol *symbol =
		index == NO_ID ? binary_stub_at(binary, address) : binary_symbol(binary, index);
	struct code_symbol unnamed;
	uint64_t length;
	if (!symbol && binary_find_function(binary, address, &unnamed, &length))
		symbol = &unnamed;
	if (!symbol || symbol->address != address)
		return span_of("");
	return binary_bytes(binary, address,
			    binary->table.sizes_bind ? symbol->size : symbol->reach);
}

struct span binary_bytes(const Binary *binary, uint64_t address, uint64_t size)
{
	return binary->generated ? generated_bytes(binary->generated, address, size)
				 : elf_file_bytes_at(&binary->build.image, address, size);
}

bool binary_has_dwarf(const Binary *binary)
{
	return binary->has_dwarf;
}

bool binary_may_have_lines(const Binary *binary)
{
	return binary->has_dwarf || binary->is_go || binary->generated;
}

// The caller holds the lock.
static Lines *lines_of(Binary *binary)
{
	if (!binary->lines)
		binary->lines = lines_new(&binary->build, &binary->table);
	return binary->lines;
}

struct code_line binary_line_at(Binary *binary, uint64_t address)
{
	hold_lock(&binary->lock);
	if (binary->generated)
		return generated_line(binary->generated, address);
	binary->lines_asked = true;
	return lines_find(lines_of(binary), address);
}

void binary_inlined_at(Binary *binary, uint64_t address, GArray *calls)
{
	hold_lock(&binary->lock);
	binary->lines_asked = true;
	lines_find_inlined(lines_of(binary), address, calls);
}

void binaries_read_ahead(const GArray *wanted, const struct read_ahead *how)
{
	g_autoptr(GArray) sections = array_of(struct stored_section);
	for_each_in(const struct wanted_addresses, each, wanted) {
		hold_lock(&each->binary->lock);
		lines_list_sections(lines_of(each->binary), how, sections);
	}
	dwarf_unpack_sections(sections, how->jobs, how->progress);
	for_each_in(const struct wanted_addresses, each, wanted) {
		hold_lock(&each->binary->lock);
		lines_read_ahead(lines_of(each->binary), each->addresses, how);
	}
}

struct inlined_call binary_outermost_at(Binary *binary, uint64_t address)
{
	hold_lock(&binary->lock);
	binary->lines_asked = true;
	return lines_find_outermost(lines_of(binary), address);
}

bool binary_source_checksum(Binary *binary, const char *path, uint8_t md5[MD5_SIZE])
{
	hold_lock(&binary->lock);
	return lines_find_checksum(lines_of(binary), path, md5);
}

char *binary_fetch_source(const Binary *binary, const char *path)
{
	const struct places *places = binary->build.places;
	return debuginfod_fetch_source(places ? places->debuginfod : NULL, binary_build_id(binary),
				       path);
}

struct binary_trouble binary_debug_trouble(Binary *binary)
{
	hold_lock(&binary->lock);
	struct binary_trouble trouble = binary->trouble;
	if (!trouble.kind && binary->lines_asked)
		trouble = lines_trouble(binary->lines);
	return trouble;
}

static void clear_part(void *data)
{
	g_free(((struct binary_part *)data)->place);
}

GArray *binary_parts(Binary *binary, const char *image_path)
{
	GArray *parts = array_of(struct binary_part);
	g_array_set_clear_func(parts, clear_part);
	if (!binary_file(binary))
		return parts;
	struct binary_part image = { binary_file(binary), g_strdup(image_path) };
	g_array_append_val(parts, image);
	debug_files_list(&binary->build, image_path, parts);
	hold_lock(&binary->lock);
	lines_list_split_files(lines_of(binary), image_path, parts);
	return parts;
}

UnwindRule *binary_unwind_rule(Binary *binary, uint64_t address)
{
	if (binary->generated) {
		const struct generated_function *function =
			generated_function_at(binary->generated, address);
		return function ? unwind_generated_rule(function, binary->machine,
							address - function->address)
				: NULL;
	}
	hold_lock(&binary->lock);
	if (!binary->unwind_tables) {
		mend_debug_frame(binary);
		binary->unwind_tables = unwind_tables_new(&binary->build);
	}
	UnwindRule *rule = unwind_tables_rule(binary->unwind_tables, address);
	if (rule && unwind_basis(rule) == BY_TABLE)
		return rule;
	if (!binary->unwind_tables_checked && !binary->trouble.kind) {
		binary->trouble = frame_tables_check(&binary->build);
		binary->unwind_tables_checked = true;
	}
	// A stub has no frame, and damaged tables may have said the same of other code.
	if (binary->trouble.kind || ranges_find(binary->stub_sections, address))
		g_clear_pointer(&rule, g_free);
	return rule;
}
