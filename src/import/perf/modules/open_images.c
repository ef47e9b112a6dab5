#include "open_images.h"

#include "../../common/image_search.h"
#include "io/files.h"
#include "jit_modules.h"
#include "kernel_files.h"

// A pipe may name its host after its mappings, so the facts are noted when they are needed.
static void note_facts(const PerfImages *images, struct perf_image *image)
{
	struct file_facts *facts = &image->module.recorded;
	*facts =
		(struct file_facts){ .inode = image->identity.inode,
				     .generation = image->identity.generation,
				     .used_by = images->status ? seconds_of(images->status->st_mtim)
							       : 0 };
	if (!images->recording->host) // as when perf was killed
		facts->host = HOST_UNKNOWN;
	else if (!made_on_this_host(images))
		facts->host = HOST_OTHER;
}

// Returns the very file that was mapped, wherever it has been moved or linked to; or NULL.
static char *mapped_file(const PerfImages *images, const struct perf_image *image)
{
	if (images->import->archived)
		return module_file_at(images->modules, &image->module, "");
	g_autofree char *own = finder_at_path(images->finder, image->module.path);
	if (own && !judge_host_file(&image->module, own))
		return g_steal_pointer(&own);
	const GPtrArray *namesakes = finder_by_name(images->finder, image->module.path);
	for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
		if (!judge_host_file(&image->module, namesakes->pdata[i]))
			return g_strdup(namesakes->pdata[i]);
	}
	return NULL;
}

// Whether another file took the image's path before the recording ended, run or not.
static bool is_superseded(const PerfImages *images, const struct perf_image *image)
{
	if (replaced_files_successor(images->replaced, image->index) != NO_ID)
		return true;
	struct stat status;
	return image->identity.inode && recorded_id(images, image) && made_on_this_host(images) &&
	       !finder_is_confined(images->finder) && !stat(image->module.path, &status) &&
	       replaced_files_written_meanwhile(images->replaced, image->index, &status) &&
	       judge_host_file(&image->module, image->module.path) == IMAGE_REPLACED;
}

// `cp` writes a new build into the inode of the old one, so that their mappings look alike.
static bool was_overwritten(const PerfImages *images, const struct perf_image *image)
{
	struct stat status;
	return image->identity.inode && made_on_this_host(images) &&
	       !finder_is_confined(images->finder) && !stat(image->module.path, &status) &&
	       replaced_files_written_after_mapping(images->replaced, image->index, &status,
						    images->last_time) &&
	       !judge_host_file(&image->module, image->module.path);
}

static bool has_wrong_file(const PerfImages *images, const struct perf_image *image)
{
	if (replaced_files_successor(images->replaced, image->index) == NO_ID)
		return was_overwritten(images, image);
	g_autofree char *file = mapped_file(images, image);
	return !file || g_strcmp0(file, image->module.found) != 0;
}

void perf_images_drop_superseded(PerfImages *images)
{
	for_each_pointer(struct perf_image, image, images->modules->all) {
		struct module *module = &image->module;
		bool is_stale = jit_map_is_stale(images, image);
		if (!is_stale && (!module->opened || !has_wrong_file(images, image)))
			continue;
		module->binary = NULL;
		module->problem = is_stale ? IMAGE_EARLIER_JIT_MAP : IMAGE_SUPERSEDED;
		g_clear_pointer(&module->found, g_free);
		g_clear_pointer(&module->announced, g_free);
	}
}

static void open_file(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	note_facts(images, image);
	if (is_superseded(images, image)) {
		g_autofree char *file = mapped_file(images, image);
		module->problem = IMAGE_SUPERSEDED;
		module_try_elf(images->modules, module, file, NULL);
		return;
	}
	const char *id = recorded_id(images, image);
	g_autofree char *name = g_strdup(module->path);
	if (g_str_has_suffix(name, " (deleted)"))
		name[strlen(name) - strlen(" (deleted)")] = '\0';
	// Only a build-id can show that the file at a deleted one's path is the same. The kernel
	// calls a module that it found no file for "[name]".
	module_find_elf(images->modules, module, id ? name : module->path, module->unit ?: name,
			id);
}

static void open_image(void *importer, struct module *module)
{
	struct perf_image *image = (struct perf_image *)module;
	switch (image->identity.kind) {
	case KIND_FILE:
		return open_file(importer, image);
	case KIND_VDSO:
		return open_vdso(importer, image);
	case KIND_JIT_MAP:
	case KIND_JIT_DUMP:
		return jit_open_map(importer, image);
	case KIND_KERNEL:
		return open_kernel(importer, image);
	case KIND_KERNEL_MODULE:
		module->unit = kernel_module_name(module->path);
		module->base = FROM_BIAS;
		open_file(importer, image);
		return prefer_kallsyms(importer, image);
	case KIND_NAMELESS:
		return;
	}
}

static char *version_of(const struct module *module)
{
	const struct file_identity *identity = &((const struct perf_image *)module)->identity;
	if (identity->kind == KIND_VDSO)
		return g_strdup(identity->narrow ? "32" : "64");
	return *identity->build_id ? g_strdup(identity->build_id)
				   : g_strdup_printf("%" PRIu64 ".%" PRIu64, identity->inode,
						     identity->generation);
}

PerfImages *perf_images_new(struct import *import, const Recording *recording, const Stream *stream,
			    const char *directory, GError **error)
{
	// GLib caches the host's name, which must happen before threads start: see finder_new().
	g_get_host_name();
	g_autofree PerfImages *images = g_new(PerfImages, 1);
	Modules *modules = modules_new(import, import->archive, EXTENT_STATED, open_image,
				       version_of, images, error);
	if (!modules)
		return NULL;
	*images = (PerfImages){ .import = import,
				.recording = recording,
				.modules = modules,
				.finder = modules->finder,
				.known = interner_new(0),
				.replaced = replaced_files_new(stream_name(stream),
							       stream_status(stream)),
				.directory = directory,
				.status = stream_status(stream) };
	perf_images_add(images, span_of(UNKNOWN_IMAGE), &(struct file_identity){ 0 });
	start_reading_kallsyms(images);
	return g_steal_pointer(&images);
}

void perf_images_free(PerfImages *images)
{
	g_clear_pointer(&images->kallsyms_ahead, kallsyms_ahead_finish);
	modules_free(images->modules);
	interner_free(images->known);
	replaced_files_free(images->replaced);
	g_free(images);
}
