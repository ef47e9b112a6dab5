// Chooses the places of the files from which modules took their names.
#include "../common/archive_files.h"
#include "input_root.h"

#include "import/operf.h"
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
		hold_lock(&contents->lock);
		const struct input_root *root = current_root(import);
		g_autofree char *own = root->recording ? g_build_filename(root->recording,
									  RECORDING_KALLSYMS, NULL)
						       : NULL;
		keep_file(import, file, own ?: KALLSYMS, CONTENT_KERNEL_SYMBOLS);
		// A recording's importer tells its own secrets, as it may rewrite the listing.
		if (root->input->sessions->len && !own)
			keep_secrets(import, SECRET_KERNEL_ADDRESSES);
	}
	return listing;
}

static bool has_own_path(const struct module *module)
{
	return *module->path == '/' && strcmp(module->path, KALLSYMS) != 0;
}

// Returns the path by which a report from the archive should know a file. That is the recorded
// one, except that sessions show where their images were found. The caller frees the result.
static char *wanted_place(const Modules *modules, const struct module *module, const char *file)
{
	if (!modules_show_found_paths(modules))
		return has_own_path(module) ? g_strdup(module->path) : NULL;
	const char *top = binary_root(module->binary);
	if (top && is_below(file, top))
		return g_strdup(file + strlen(top));
	return shown_image_path(modules->import, file);
}

// `file` is NULL for an image that lies in memory, and so may `wanted` be.
static const struct content *store(struct input_root *root, const struct module *module,
				   const char *file, const char *wanted, enum content_kind kind)
{
	const struct content *stored =
		wanted && file ? root_add_file(root, wanted, file, kind) : NULL;
	bool is_vdso = image_kind_of(span_of(module->path)) == IS_VDSO;
	const char *name = is_vdso ? "vdso.so" : base_name(file ?: module->path);
	for (unsigned number = 1; !stored; number++) {
		g_autofree char *place = g_strdup_printf(SPARE_PLACES "-%u/%s", number, name);
		stored = file ? root_add_file(root, place, file, kind)
			      : root_add_bytes(root, place, binary_image_bytes(module->binary),
					       kind);
	}
	return stored;
}

// opreport looks for a debug file only by the name that the image gives for it.
static void keep_debug_file_for_opreport(struct input_root *root, const Binary *binary,
					 const char *image_place)
{
	const char *file = binary_debug_file(binary);
	if (!file)
		return;
	g_autofree char *directory = g_path_get_dirname(image_place);
	g_autofree char *place = g_build_filename(
		directory, ".debug", base_name(binary_debug_link(binary) ?: file), NULL);
	root_add_file(root, place, file, CONTENT_DEBUG_FILE);
}

static void keep_debug_files(struct input_root *root, Binary *binary, const char *image_place)
{
	if (root->input->sessions->len && !root->recording)
		keep_debug_file_for_opreport(root, binary, image_place);
	g_autoptr(GArray) parts = binary_parts(binary, image_place);
	for_each_in(const struct binary_part, part, parts)
		root_add_file(root, part->place, part->file, CONTENT_DEBUG_FILE);
}

static bool is_named_vmlinux(const struct import *import, const char *file)
{
	const char *named = import->options->vmlinux;
	g_autofree char *real = named ? path_resolve("", named) : NULL;
	g_autofree char *own = real && file ? path_resolve("", file) : NULL;
	return own && !strcmp(real, own);
}

static void keep_module(struct input_root *root, const Modules *modules,
			const struct module *module)
{
	Binary *binary = module->binary;
	g_hash_table_add(root->binaries, binary);
	bool is_elf = binary_image_bytes(binary).size > 0;
	const char *file = is_elf ? binary_file(binary) : module->found;
	// The kernel's listing, and a session's generated code, have their places already.
	if ((!is_elf && !file) || (modules_show_found_paths(modules) &&
				   image_kind_of(span_of(module->path)) == IS_CODE_MAP))
		return;
	g_autofree char *wanted = file ? wanted_place(modules, module, file) : NULL;
	const char *place =
		store(root, module, file, wanted, is_elf ? CONTENT_IMAGE : CONTENT_GENERATED_CODE)
			->entry.place;
	g_autofree char *version = modules->version_of(module);
	archived_input_set_place(root->input, module->path, version, place);
	if (is_named_vmlinux(modules->import, file) && !root->input->vmlinux)
		root->input->vmlinux = g_strdup(place);
	keep_debug_files(root, binary, place);
}

// Readers that know no manifest find an image by a link at its recorded path. And a version
// without a file must not take the names of whatever lies there.
static void settle_recorded_path(struct input_root *root, const Modules *modules,
				 const struct module *module, bool has_file)
{
	g_autofree char *version = modules->version_of(module);
	const char *place = archived_input_place(root->input, module->path, version);
	if (has_file && place && has_own_path(module))
		root_add_link(root, module->path, place);
	else if (!has_file && !place && has_own_path(module) && root_is_taken(root, module->path))
		archived_input_set_place(root->input, module->path, version, "");
}

void keep_modules(const Modules *modules)
{
	if (!is_keeping(modules->import))
		return;
	struct input_root *root = current_root(modules->import);
	struct module **all = (struct module **)modules->all->pdata;
	unsigned count = modules->all->len;
	for (unsigned i = 0; i < count; i++) {
		if (all[i]->binary)
			keep_module(root, modules, all[i]);
	}
	for (unsigned i = 0; i < count; i++)
		settle_recorded_path(root, modules, all[i], true);
	for (unsigned i = 0; i < count; i++) {
		if (all[i]->opened)
			settle_recorded_path(root, modules, all[i], false);
	}
}
