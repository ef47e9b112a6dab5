#include "kernel_files.h"

#include "../../common/archive_files.h"
#include "../../common/image_search.h"
#include "import/operf.h"
#include "io/files.h"
#include "model/names.h"

#include <elf.h>
#include <sys/utsname.h>

// Whether the running kernel is the recorded one, and may be asked.
static bool runs_recorded_kernel(const PerfImages *images)
{
	if (finder_is_confined(images->finder))
		return false;
	const char *recorded = g_hash_table_lookup(images->recording->build_ids, KERNEL_IMAGE);
	g_autoptr(GBytes) notes = recorded ? file_read("/sys/kernel/notes", NULL) : NULL;
	struct span bytes = notes ? span_of_bytes(notes) : span_of("");
	for (struct cursor in = cursor_over(bytes.at, bytes.size, false); cursor_left(&in);) {
		uint64_t name_size = cursor_u32(&in), size = cursor_u32(&in),
			 type = cursor_u32(&in);
		struct span name = cursor_text(cursor_take(&in, (name_size + 3) / 4, 4));
		struct cursor id = cursor_take(&in, (size + 3) / 4, 4);
		if (type == NT_GNU_BUILD_ID && span_is(name, "GNU") && !in.overrun) {
			g_autofree char *running = hex_digits(id.at, size);
			return build_ids_match(recorded, running);
		}
	}
	struct utsname system;
	return made_on_this_host(images) && !uname(&system) &&
	       !g_strcmp0(images->recording->release, system.release);
}

void open_vdso(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	// A 32-bit process on a 64-bit kernel has a vDSO of its own.
	bool compatible =
		image->identity.narrow && strstr(images->recording->architecture ?: "", "64");
	const char *id = compatible ? g_hash_table_lookup(images->recording->build_ids, "[vdso32]")
				    : recorded_id(images, image);
	Binary *own =
		finder_is_confined(images->finder) ? NULL : finder_open_own_vdso(images->finder);
	if (own && image->identity.narrow == (sizeof(void *) == 4) &&
	    (id ? build_ids_match(id, binary_build_id(own)) : runs_recorded_kernel(images))) {
		module->binary = own;
		return;
	}
	g_autofree char *cached = module_file_at(images->modules, &image->module, "");
	if (!cached && id)
		cached = finder_by_build_id(images->finder, id, "vdso");
	Binary *binary = cached ? finder_open_elf(images->finder, cached) : NULL;
	if (binary && (!id || build_ids_match(id, binary_build_id(binary))))
		module->binary = binary;
}

// Returns the build-id under which to look for a copy that can stand in for the running kernel's
// listing, or NULL. The kernel knows modules that were loaded after the copy was made, so where
// the recording lists any as sampled, it must be asked anyway. Archives keep its own answer too.
static const char *id_of_usable_copy(const PerfImages *images)
{
	GHashTableIter paths;
	g_hash_table_iter_init(&paths, images->recording->build_ids);
	for (void *path; g_hash_table_iter_next(&paths, &path, NULL);) {
		if (image_kind_of(span_of(path)) == IS_MODULE)
			return NULL;
	}
	return images->import->options->contents
		       ? NULL
		       : g_hash_table_lookup(images->recording->build_ids, KERNEL_IMAGE);
}

static Binary *open_running_kallsyms(PerfImages *images, const struct perf_image *image)
{
	const char *id = image->identity.kind == KIND_KERNEL ? id_of_usable_copy(images) : NULL;
	return kallsyms_open_copy(images->finder, id, KALLSYMS)
		       ?: open_and_keep_kallsyms(images->import, images->finder, KALLSYMS);
}

// Returns the kallsyms that describes an image of the recorded kernel, or NULL. If there is such a
// file but it cannot be read, *problem is set to the reason.
static Binary *open_kallsyms(PerfImages *images, const struct perf_image *image,
			     enum image_problem *problem)
{
	const char *id = g_hash_table_lookup(images->recording->build_ids, KERNEL_IMAGE);
	g_autofree char *file = g_strdup(images->import->options->kallsyms);
	if (!file && images->import->operf)
		file = path_resolve(images->import->beside, RECORDING_KALLSYMS);
	if (!file && images->directory)
		file = path_resolve(images->directory, "kcore_dir/kallsyms");
	Binary *running =
		!file && runs_recorded_kernel(images) ? open_running_kallsyms(images, image) : NULL;
	if (running && binary_symbol_count(running))
		return running;
	if (!file && id)
		file = finder_by_build_id(images->finder, id, "kallsyms");
	file = file ?: finder_saved_kallsyms(images->finder);
	Binary *listing =
		file ? open_and_keep_kallsyms(images->import, images->finder, file) : NULL;
	if (file && !listing)
		*problem = listing_problem(file);
	return listing;
}

bool kernel_shift(const PerfImages *images, const Binary *binary, uint64_t *shift)
{
	uint64_t address = 0;
	if (!binary || !binary_symbol_count(binary))
		return false;
	bool anchored = images->anchor_address && binary_anchor(binary, images->anchor, &address);
	*shift = anchored ? address - images->anchor_address : 0;
	return anchored || !images->anchor_address;
}

void open_kernel(PerfImages *images, struct perf_image *image)
{
	const struct import_options *options = images->import->options;
	struct module *module = &image->module;
	const char *id = recorded_id(images, image);
	module->base = FROM_BIAS;
	module->problem = IMAGE_NO_KERNEL_SYMBOLS;
	// A vmlinux has lines, but takes far longer to read than kallsyms.
	bool wants_elf = !options->kallsyms && !options->needs.only_my_images &&
			 (options->needs.lines || options->needs.inlines);
	Binary *listing = options->vmlinux ? NULL : open_kallsyms(images, image, &module->problem);
	g_autofree char *file = g_strdup(options->vmlinux);
	const OperfRecording *operf = images->import->operf;
	if (!file && !options->kallsyms && operf && operf_recording_vmlinux(operf))
		file = module_file_at(images->modules, module, module->path);
	if (!file && id && (wants_elf || !listing))
		file = module_file_at(images->modules, &image->module, "")
			       ?: finder_debug_file(images->finder, id);
	if (!module_try_elf(images->modules, module, file, id)) {
		if (options->vmlinux && options->kallsyms)
			listing = open_kallsyms(images, image, &module->problem);
		module->binary = listing;
	}
	module->is_listing = !module->found;
	if (kernel_shift(images, module->binary, &module->bias)) {
		module->problem = IMAGE_FINE;
	} else {
		module->binary = NULL;
		module->problem = module->problem ?: IMAGE_NO_KERNEL_SYMBOLS;
	}
}

char *kernel_module_name(const char *path)
{
	const char *name = base_name(path);
	name += *name == '[';
	const char *end = strstr(name, ".ko") ?: name + strcspn(name, "]");
	return g_strdelimit(span_dup(span_between(name, end)), "-", '_');
}

// Whether the listing has a function of the module that its .ko file lacks, or has elsewhere.
// The file only lets us work out where the kernel put the code, while the listing knows.
static bool listing_knows_more(const Binary *listing, const struct perf_image *image)
{
	const Binary *file = image->module.binary;
	for (uint32_t i = 0; i < binary_symbol_count(listing); i++) {
		const struct code_symbol *listed = binary_symbol(listing, i);
		if (listed->address < image->identity.start ||
		    listed->address >= image->identity.end ||
		    g_strcmp0(listed->unit, image->module.unit) != 0)
			continue;
		uint64_t offset = listed->address - image->identity.start;
		uint32_t found = binary_find_symbol(file, offset, EXTENT_STATED);
		if (found == NO_ID || binary_symbol(file, found)->address != offset)
			return true;
	}
	return false;
}

void prefer_kallsyms(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	enum image_problem problem = module->problem;
	Binary *listing = open_kallsyms(images, image, &problem);
	if (!module->binary)
		module->problem = problem;
	// Modules move from boot to boot by themselves, so only the same boot's listing will do.
	uint64_t shift;
	if (kernel_shift(images, listing, &shift) && !shift &&
	    (!module->binary || listing_knows_more(listing, image))) {
		module->binary = listing;
		module->is_listing = true;
		module->bias = image->identity.start;
		module->problem = IMAGE_FINE;
		g_clear_pointer(&module->found, g_free);
	}
}

// perf lists the build-id of the kernel if samples fell in it.
void start_reading_kallsyms(PerfImages *images)
{
	const struct import_options *options = images->import->options;
	const char *id = g_hash_table_lookup(images->recording->build_ids, KERNEL_IMAGE);
	if (id && options->needs.symbols && options->jobs > 1 && !options->vmlinux &&
	    !options->kallsyms && !images->directory && !images->import->operf &&
	    runs_recorded_kernel(images))
		images->kallsyms_ahead =
			kallsyms_ahead_start(images->finder, id_of_usable_copy(images), KALLSYMS);
}
