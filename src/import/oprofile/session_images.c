#include "session_images.h"

#include "../common/archive_files.h"
#include "../common/image_search.h"
#include "io/files.h"
#include "model/names.h"

#include <sys/sysinfo.h>

// Returns the only file with the recorded time, or else any if all are of one build, or NULL.
static const char *choose_copy(const struct session_image *image, const GPtrArray *files)
{
	const char *chosen = NULL;
	for (unsigned i = 0; i < files->len; i++) {
		if (judge_host_file(&image->module, files->pdata[i]))
			continue;
		if (chosen)
			return finder_only_build(files);
		chosen = files->pdata[i];
	}
	return chosen ?: finder_only_build(files);
}

// The file for a recorded path, or NULL, with the reason in *problem.
static char *locate(SessionImages *images, const struct session_image *image,
		    enum image_problem *problem)
{
	const char *path = image->module.path;
	*problem = IMAGE_FINE;
	if (image->jit_object)
		return g_strdup(image->jit_object);
	if (*path != '/' || !strcmp(path, NO_VMLINUX) || !strcmp(path, KALLSYMS))
		return NULL;
	const char *vmlinux = images->import->options->vmlinux;
	if (vmlinux && image_kind_of(span_of(path)) == IS_KERNEL)
		return path_resolve("", vmlinux);
	char *file = module_trusted_file(images->modules, &image->module, path, NULL, problem);
	const GPtrArray *copies = file ? NULL : finder_by_name(images->modules->finder, path);
	if (!copies)
		return file;
	const char *copy = choose_copy(image, copies);
	*problem = copy ? IMAGE_FINE : IMAGE_AMBIGUOUS;
	return g_strdup(copy);
}

// Today's /proc/kallsyms describes the recorded kernel only if that is still running.
static bool recorded_in_this_boot(const SessionImages *images)
{
	struct sysinfo system;
	return !finder_is_confined(images->modules->finder) && !images->import->unpacked &&
	       !sysinfo(&system) && images->recorded > time(NULL) - system.uptime;
}

static void open_kallsyms(SessionImages *images, struct module *module)
{
	const struct import_options *options = images->import->options;
	Finder *finder = images->modules->finder;
	g_autofree char *saved = finder_saved_kallsyms(finder);
	const char *listing = options->kallsyms;
	if (!listing && !options->vmlinux)
		listing = !saved && recorded_in_this_boot(images) ? KALLSYMS : saved;
	if (listing)
		module->binary = open_and_keep_kallsyms(images->import, finder, listing);
	else if (options->vmlinux)
		module->binary = finder_open_elf(finder, options->vmlinux);
	module->base = FROM_BIAS;
	if (!module->binary || !binary_anchor(module->binary, "_text", &module->bias)) {
		module->problem = listing && !module->binary ? listing_problem(listing)
							     : IMAGE_NO_KERNEL_SYMBOLS;
		module->binary = NULL;
	}
}

static void open_image(void *importer, struct module *module)
{
	SessionImages *images = importer;
	const struct session_image *image = (struct session_image *)module;
	if (!strcmp(module->path, KALLSYMS))
		return open_kallsyms(images, module);
	g_autofree char *file = locate(images, image, &module->problem);
	module->found = g_strdup(file); // It is shown even if it is damaged.
	if (!module_try_elf(images->modules, module, file, NULL))
		return;
	module->base = image->jit_object || image->is_kernel ? FROM_BIAS : FROM_FILE_START;
	if (image->is_kernel && !image->jit_object)
		module->bias = binary_text_address(module->binary);
	if (judge_host_file(module, file) == IMAGE_MODIFIED)
		module->problem = IMAGE_TOUCHED;
}

static char *version_of(const struct module *module)
{
	return g_strdup_printf("%" PRIu64, module->recorded.mtime);
}

SessionImages *session_images_new(struct import *import, const char *archive, GError **error)
{
	g_autofree SessionImages *images = g_new0(SessionImages, 1);
	images->import = import;
	images->modules =
		modules_new(import, archive, EXTENT_TO_NEXT, open_image, version_of, images, error);
	if (!images->modules)
		return NULL;
	images->by_name = interner_new(sizeof(struct session_image *));
	images->builds = interner_new(sizeof(struct session_image *));
	images->stated = interner_new(sizeof(struct session_image *));
	images->archive = archive;
	return g_steal_pointer(&images);
}

void session_images_free(SessionImages *images)
{
	for (unsigned i = 0; i < images->modules->all->len; i++)
		g_free(((struct session_image *)images->modules->all->pdata[i])->jit_object);
	modules_free(images->modules);
	interner_free(images->by_name);
	interner_free(images->builds);
	interner_free(images->stated);
	g_free(images);
}

// A region's TGID.jo lies beside the directory of its samples, also when the region is a callee.
static char *find_jit_object(const char *session, const struct sample_name *name,
			     const struct named_image *named)
{
	struct span tgid = span_between(named->path.at, span_find(named->path, "."));
	g_autofree char *inside =
		g_strdup_printf("%.*s/%.*s/%.*s.jo", SPAN_ARG(name->app_directory),
				SPAN_ARG(named->anon), SPAN_ARG(tgid));
	return path_resolve(session, inside);
}

struct session_image *session_image(SessionImages *images, const char *session,
				    const struct sample_name *name, const struct named_image *named,
				    uint64_t *base)
{
	g_autofree char *object = named->anon.size ? find_jit_object(session, name, named) : NULL;
	g_autofree char *text = NULL;
	if (object && images->archive && g_str_has_prefix(object, images->archive))
		text = g_strdup(object + strlen(images->archive));
	else
		text = object ? import_shown_path(images->import, object) : named_image_text(named);
	*base = object ? named->start : 0;
	struct session_image **image = interner_put(images->by_name, text, strlen(text));
	if (!*image) {
		*image = modules_add(images->modules, span_of(text), sizeof **image);
		(*image)->jit_object = g_steal_pointer(&object);
	}
	return *image;
}

static struct session_image **slot_for(Interner *table, const struct session_image *image,
				       uint64_t number)
{
	uint64_t key[] = { (uintptr_t)image, number };
	return interner_put(table, key, sizeof key);
}

struct session_image *session_image_built_at(SessionImages *images, unsigned session,
					     struct session_image *image, uint64_t mtime)
{
	// The time in the samples of generated code is that of the program which generated it.
	if (image->jit_object || *image->module.path != '/')
		return image;
	struct session_image **stated = slot_for(images->stated, image, session);
	if (!mtime)
		return *stated ?: image;
	struct session_image **build = slot_for(images->builds, image, mtime);
	if (!*build) {
		*build = image->module.recorded.mtime
				 ? modules_add(images->modules, span_of(image->module.path),
					       sizeof **build)
				 : image;
		(*build)->module.recorded.mtime = mtime;
	}
	*stated = *stated ?: *build;
	return *build;
}

bool session_images_selected(SessionImages *images, struct session_image *app,
			     struct session_image *image)
{
	const Spec *spec = images->import->spec;
	if (!spec_selects_images(spec))
		return true;
	enum image_problem problem;
	g_autofree char *app_file = locate(images, app, &problem);
	g_autofree char *image_file = locate(images, image, &problem);
	struct image one = { .path = app->module.path, .file = app_file ?: app->module.path };
	struct image other = { .path = image->module.path,
			       .file = image_file ?: image->module.path };
	return spec_takes_image(spec, &one, &other);
}
