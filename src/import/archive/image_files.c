// Chooses the places of the files from which modules took their names.
#include "input_root.h"

#include "io/files.h"
#include "model/names.h"

// With a number behind it, this holds what has no path of its own, such as the vDSO, and what found
// its path taken.
#define SPARE_PLACES "/other-images"

Binary *open_and_keep_kallsyms(struct import *import, Finder *finder, const char *file)
{
	Binary *listing = finder_open_kallsyms(finder, file);
	Contents *contents = import->options->contents;
	if (contents && listing && binary_symbol_count(listing)) {
		pthread_mutex_lock(&contents->lock);
		keep_file(import, file, KALLSYMS, CONTENT_KERNEL_SYMBOLS);
		// A recording's importer tells its own secrets, as it may rewrite the listing.
		if (current_shelf(import)->input->sessions->len)
			keep_secrets(import, SECRET_KERNEL_ADDRESSES);
		pthread_mutex_unlock(&contents->lock);
	}
	return listing;
}

static char *edition_of(const Modules *modules, const struct module *module)
{
	return modules->edition_of ? modules->edition_of(module) : g_strdup("");
}

const char *module_archived_place(const Modules *modules, const struct module *module,
				  const char *otherwise)
{
	const struct archived_input *input = modules->import->archived;
	if (!input)
		return otherwise;
	g_autofree char *edition = edition_of(modules, module);
	return archived_input_place(input, module->path, edition) ?: otherwise;
}

static bool has_own_path(const struct module *module)
{
	return *module->path == '/' && strcmp(module->path, KALLSYMS) != 0;
}

// Returns the path by which a report from the archive should know a file. That is the recorded
// one, except that sessions show where their images were found. The caller frees the result.
static char *wanted_place(const Modules *modules, const struct module *module, const char *file)
{
	if (modules->shows_recorded_paths)
		return has_own_path(module) ? g_strdup(module->path) : NULL;
	const char *root = binary_root(module->binary);
	if (root && g_str_has_prefix(file, root) && file[strlen(root)] == '/')
		return g_strdup(file + strlen(root));
	return binary_cache_shown_path(modules->import->binaries, file)
		       ?: import_shown_path(modules->import, file);
}

// `file` is NULL for an image that lies in memory, and so may `wanted` be.
static const struct content *store(struct shelf *shelf, const struct module *module,
				   const char *file, const char *wanted, enum content_kind kind)
{
	const struct content *stored =
		wanted && file ? shelf_add_file(shelf, wanted, file, kind) : NULL;
	bool is_vdso = image_kind_of(span_of(module->path)) == IS_VDSO;
	const char *name = is_vdso ? "vdso.so" : base_name(file ?: module->path);
	for (unsigned number = 1; !stored; number++) {
		g_autofree char *place = g_strdup_printf(SPARE_PLACES "-%u/%s", number, name);
		stored = file ? shelf_add_file(shelf, place, file, kind)
			      : shelf_add_bytes(shelf, place, binary_image_bytes(module->binary),
						kind);
	}
	return stored;
}

// opreport looks for a debug file only by the name that the image gives for it.
static void keep_debug_file_for_opreport(struct shelf *shelf, const Binary *binary,
					 const char *image_place)
{
	const char *file = binary_debug_file(binary);
	if (!file)
		return;
	g_autofree char *directory = g_path_get_dirname(image_place);
	g_autofree char *place = g_build_filename(
		directory, ".debug", base_name(binary_debug_link(binary) ?: file), NULL);
	shelf_add_file(shelf, place, file, CONTENT_DEBUG_FILE);
}

static void keep_debug_files(struct shelf *shelf, Binary *binary, const char *image_place)
{
	if (shelf->input->sessions->len)
		keep_debug_file_for_opreport(shelf, binary, image_place);
	g_autoptr(GArray) parts = binary_parts(binary, image_place);
	for_each_in(const struct binary_part, part, parts)
		shelf_add_file(shelf, part->place, part->file, CONTENT_DEBUG_FILE);
}

static bool is_named_vmlinux(const struct import *import, const char *file)
{
	const char *named = import->options->vmlinux;
	g_autofree char *real = named ? path_resolve("", named) : NULL;
	g_autofree char *own = real && file ? path_resolve("", file) : NULL;
	return own && !strcmp(real, own);
}

static void keep_module(struct shelf *shelf, const Modules *modules, const struct module *module)
{
	Binary *binary = module->binary;
	g_hash_table_add(shelf->binaries, binary);
	bool is_elf = binary_image_bytes(binary).size > 0;
	const char *file = is_elf ? binary_file(binary) : module->found;
	// The kernel's listing, and a session's generated code, have their places already.
	if ((!is_elf && !file) ||
	    (shelf->input->sessions->len && image_kind_of(span_of(module->path)) == IS_CODE_MAP))
		return;
	g_autofree char *wanted = file ? wanted_place(modules, module, file) : NULL;
	const char *place =
		store(shelf, module, file, wanted, is_elf ? CONTENT_IMAGE : CONTENT_GENERATED_CODE)
			->entry.place;
	g_autofree char *edition = edition_of(modules, module);
	archived_input_set_place(shelf->input, module->path, edition, place);
	if (is_named_vmlinux(modules->import, file) && !shelf->input->vmlinux)
		shelf->input->vmlinux = g_strdup(place);
	keep_debug_files(shelf, binary, place);
}

// Readers that know no manifest find an image by a link at its recorded path. And an edition
// without a file must not take the names of whatever lies there.
static void settle_recorded_path(struct shelf *shelf, const Modules *modules,
				 const struct module *module, bool has_file)
{
	g_autofree char *edition = edition_of(modules, module);
	const char *place = archived_input_place(shelf->input, module->path, edition);
	if (has_file && place && has_own_path(module))
		shelf_add_link(shelf, module->path, place);
	else if (!has_file && !place && has_own_path(module) && shelf_is_taken(shelf, module->path))
		archived_input_set_place(shelf->input, module->path, edition, "");
}

void keep_modules(const Modules *modules)
{
	if (!is_keeping(modules->import))
		return;
	struct shelf *shelf = current_shelf(modules->import);
	struct module **all = (struct module **)modules->all->pdata;
	unsigned count = modules->all->len;
	for (unsigned i = 0; i < count; i++) {
		if (all[i]->binary)
			keep_module(shelf, modules, all[i]);
	}
	for (unsigned i = 0; i < count; i++)
		settle_recorded_path(shelf, modules, all[i], true);
	for (unsigned i = 0; i < count; i++) {
		if (all[i]->opened)
			settle_recorded_path(shelf, modules, all[i], false);
	}
}
