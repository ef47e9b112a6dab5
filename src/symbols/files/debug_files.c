#include "debug_files.h"

#include "base/limits.h"
#include "io/files.h"
#include "symbols/binary.h"

#include <archive.h>
#include <elfutils/libdwelf.h>
#include <zlib.h>

// What an image and a debug file can tell together.
struct wealth {
	uint64_t symbols; // the size of the larger .symtab
	bool lines;
};

static struct wealth wealth_of(const struct elf_file *image, const struct elf_file *debug)
{
	uint64_t own = elf_file_section_size(image, ".symtab"),
		 other = elf_file_section_size(debug, ".symtab");
	return (struct wealth){ MAX(own, other),
				elf_file_has_lines(image) || elf_file_has_lines(debug) };
}

// Having names at all counts most, then having lines, and then the number of names.
static int compare_wealth(struct wealth a, struct wealth b)
{
	return COMPARE(a.symbols > 0, b.symbols > 0)
		       ?: COMPARE(a.lines, b.lines) ?: COMPARE(a.symbols, b.symbols);
}

static bool is_complete(const struct elf_build *build)
{
	struct wealth wealth = wealth_of(&build->image, &build->debug);
	return wealth.symbols && wealth.lines;
}

static bool have_same_code(const struct elf_file *a, const struct elf_file *b)
{
	uint64_t address = elf_file_section_address(a, ".text"),
		 size = elf_file_section_size(a, ".text");
	struct span code = elf_file_bytes_at(a, address, size);
	return code.size && size == elf_file_section_size(b, ".text") &&
	       span_equal(code, elf_file_bytes_at(b, address, size));
}

// Without build-ids, a debug file is known by the checksum in the link to it, and an unstripped
// copy by its code.
static bool is_same_build(const struct elf_file *image, const struct elf_file *other)
{
	if (image->build_id && other->build_id)
		return !strcmp(image->build_id, other->build_id);
	GElf_Word checksum;
	struct span bytes = span_of_bytes(other->bytes);
	return have_same_code(image, other) ||
	       (dwelf_elf_gnu_debuglink(image->elf, &checksum) &&
		checksum == crc32_z(0, (const Bytef *)bytes.at, bytes.size));
}

// perf's cache holds hard links to the images that it has seen.
static bool is_link_to(const char *path, const struct elf_file *file)
{
	struct stat status;
	return !stat(path, &status) && is_same_inode(&status, &file->status);
}

// Takes the file if it is of this very build and adds to what is known. Returns whether the search
// can end. Frees `file`, which may be NULL.
static bool offer(struct elf_build *build, char *file)
{
	g_autofree char *path = file;
	struct elf_file other = { 0 };
	if (!path || is_link_to(path, &build->image) || !elf_file_open(&other, path))
		return false;
	if (compare_wealth(wealth_of(&build->image, &other),
			   wealth_of(&build->image, &build->debug)) <= 0 ||
	    !is_same_build(&build->image, &other)) {
		elf_file_close(&other);
		return false;
	}
	elf_file_close(&build->debug);
	build->debug = other;
	return is_complete(build);
}

// Does the same for several files, and frees the array.
static bool offer_each(struct elf_build *build, GPtrArray *files)
{
	g_autoptr(GPtrArray) paths = files;
	for (unsigned i = 0; i < paths->len; i++) {
		if (offer(build, g_strdup(paths->pdata[i])))
			return true;
	}
	return false;
}

static char *debug_path_of(const char *image_path)
{
	return g_strconcat(SYSTEM_DEBUG_FILES, image_path, ".debug", NULL);
}

static bool search_by_name(struct elf_build *build)
{
	const struct places *places = build->places;
	const char *image = places_inside_root(places, build->image.path);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(build->image.elf, &checksum);
	g_autofree char *directory = g_path_get_dirname(image);
	const char *const parents[][2] = { { directory, ".debug" },
					   { SYSTEM_DEBUG_FILES, directory },
					   { directory, "" } };
	for (size_t i = 0; link && i < G_N_ELEMENTS(parents); i++) {
		g_autofree char *path = g_build_filename(parents[i][0], parents[i][1], link, NULL);
		if (offer(build, places_at_path(places, path)))
			return true;
	}
	g_autofree char *path = debug_path_of(image);
	return offer(build, places_at_path(places, path)) ||
	       (link && offer_each(build, places_by_name(places, link))) ||
	       offer_each(build, places_by_name(places, base_name(image))) ||
	       offer_each(build, places_by_name(places, NAMED_ALONE));
}

// The places are tried from the cheapest to the dearest.
static void attach_debug_file(struct elf_build *build)
{
	const struct places *places = build->places;
	const char *id = build->image.build_id;
	if (id && (offer(build, places_under_build_id(places, SYSTEM_DEBUG_FILES, id, ".debug")) ||
		   offer(build, places_in_perf_cache(places, id, "debug")) ||
		   offer(build, places_in_perf_cache(places, id, "elf"))))
		return;
	if (!search_by_name(build) && id &&
	    !offer_each(build, places_by_build_id(places, id, false)))
		offer(build, debuginfod_fetch(places->debuginfod, id, false));
}

// Attaches the file if it has that build-id. Frees `file`, which may be NULL.
static bool offer_alternate(struct elf_build *build, char *file, const char *build_id)
{
	g_autofree char *path = file;
	if (path && elf_file_open(&build->alternate, path) &&
	    g_strcmp0(build->alternate.build_id, build_id) != 0)
		elf_file_close(&build->alternate);
	return build->alternate.elf != NULL;
}

static void attach_alternate_file(struct elf_build *build)
{
	const struct places *places = build->places;
	const struct elf_file *linking = elf_build_lines(build);
	g_autofree char *id = NULL;
	const char *link = elf_file_alternate_link(linking, &id);
	if (!link)
		return;
	g_autofree char *directory = g_path_get_dirname(places_inside_root(places, linking->path));
	g_autofree char *path = g_build_filename(*link == '/' ? "/" : directory, link, NULL);
	if (offer_alternate(build, places_at_path(places, path), id) ||
	    offer_alternate(build, places_under_build_id(places, SYSTEM_DEBUG_FILES, id, ".debug"),
			    id) ||
	    offer_alternate(build, places_in_perf_cache(places, id, "debug"), id))
		return;
	g_autoptr(GPtrArray) files = places_by_build_id(places, id, false);
	for (unsigned i = 0; i < files->len; i++) {
		if (offer_alternate(build, g_strdup(files->pdata[i]), id))
			return;
	}
	offer_alternate(build, debuginfod_fetch(places->debuginfod, id, false), id);
}

// MiniDebugInfo is an ELF file with the functions that .dynsym lacks, packed by xz into a section.
static void attach_mini_debug_info(struct elf_build *build)
{
	struct cursor packed = elf_file_read_section(&build->image, ".gnu_debugdata");
	if (!cursor_left(&packed))
		return;
	struct archive *archive = archive_read_new();
	archive_read_support_filter_xz(archive);
	archive_read_support_format_raw(archive);
	struct archive_entry *entry;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	int status = archive_read_open_memory(archive, packed.at, cursor_left(&packed))
			     ?: archive_read_next_header(archive, &entry);
	while (status == ARCHIVE_OK && bytes->len <= MAX_WHOLE_BYTES) {
		const void *block;
		size_t size;
		la_int64_t offset;
		status = archive_read_data_block(archive, &block, &size, &offset);
		if (status == ARCHIVE_OK)
			g_byte_array_append(bytes, block, (unsigned)size);
	}
	archive_read_free(archive);
	if (status == ARCHIVE_EOF)
		elf_file_copy(&build->mini, bytes->data, bytes->len);
}

void debug_files_attach(struct elf_build *build)
{
	if (build->places && !is_complete(build))
		attach_debug_file(build);
	if (build->places)
		attach_alternate_file(build);
	if (!wealth_of(&build->image, &build->debug).symbols)
		attach_mini_debug_info(build);
}

void debug_files_list(const struct elf_build *build, const char *image_path, GArray *parts)
{
	const struct elf_file *files[] = { &build->debug, &build->alternate };
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		const char *id =
			files[i] == &build->debug ? build->image.build_id : files[i]->build_id;
		if (!files[i]->path)
			continue;
		struct binary_part part = { files[i]->path,
					    id ? build_id_path(SYSTEM_DEBUG_FILES, id, ".debug")
					       : debug_path_of(image_path) };
		g_array_append_val(parts, part);
	}
}
