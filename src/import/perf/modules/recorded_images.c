#include "recorded_images.h"

#include "../../common/archive_files.h"
#include "io/files.h"
#include "jit_modules.h"
#include "model/names.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *recorded_id(const PerfImages *images, const struct perf_image *image)
{
	return *image->identity.build_id
		       ? image->identity.build_id
		       : g_hash_table_lookup(images->recording->build_ids, image->module.path);
}

bool made_on_this_host(const PerfImages *images)
{
	return !g_strcmp0(images->recording->host, g_get_host_name());
}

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

// A rebuilt file often gets the inode number of the old one, but never its generation.
static bool is_other_generation(const char *file, uint64_t recorded)
{
	struct stat status;
	long generation = 0;
	int fd = recorded ? file_open_regular(file, &status, NULL) : -1;
	bool known = fd >= 0 && !ioctl(fd, FS_IOC_GETVERSION, &generation);
	if (fd >= 0)
		close(fd);
	return known && generation && (uint32_t)generation != (uint32_t)recorded &&
	       (uint32_t)((uint64_t)generation >> 32) != (uint32_t)recorded;
}

// Without a build-id, a file of this host must be the very one that was mapped.
static enum image_problem judge_host_file(const PerfImages *images, const struct perf_image *image,
					  const char *file)
{
	struct stat status;
	if (stat(file, &status))
		return IMAGE_MISSING;
	uint64_t inode = image->identity.inode;
	bool same_inode = (uint32_t)inode == (uint32_t)status.st_ino &&
			  !is_other_generation(file, image->identity.generation);
	// A killed perf leaves no host name; the inode then vouches for the host too.
	if (images->recording->host ? !made_on_this_host(images) : !same_inode)
		return IMAGE_FOREIGN;
	bool newer =
		images->status &&
		(COMPARE(status.st_mtim.tv_sec, images->status->st_mtim.tv_sec)
			 ?: COMPARE(status.st_mtim.tv_nsec, images->status->st_mtim.tv_nsec)) > 0;
	return (inode && !same_inode) || newer ? IMAGE_REPLACED : IMAGE_FINE;
}

// Returns the file that the archive being read keeps for the image, or else the one at `path`.
static char *file_at(const PerfImages *images, const struct perf_image *image, const char *path)
{
	return finder_at_path(images->finder,
			      module_archived_place(images->modules, &image->module, path));
}

// Returns the very file that was mapped, wherever it has been moved or linked to; or NULL.
static char *mapped_file(const PerfImages *images, const struct perf_image *image)
{
	if (images->import->archived)
		return file_at(images, image, "");
	g_autofree char *own = finder_at_path(images->finder, image->module.path);
	if (own && !judge_host_file(images, image, own))
		return g_steal_pointer(&own);
	const GPtrArray *namesakes = finder_by_name(images->finder, image->module.path);
	for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
		if (!judge_host_file(images, image, namesakes->pdata[i]))
			return g_strdup(namesakes->pdata[i]);
	}
	return NULL;
}

// Whether another file took the image's path before the recording ended, run or not.
static bool is_superseded(const PerfImages *images, const struct perf_image *image)
{
	if (editions_successor(images->editions, image->index) != NO_ID)
		return true;
	struct stat status;
	return image->identity.inode && recorded_id(images, image) && made_on_this_host(images) &&
	       !finder_is_confined(images->finder) && !stat(image->module.path, &status) &&
	       editions_written_meanwhile(images->editions, image->index, &status) &&
	       judge_host_file(images, image, image->module.path) == IMAGE_REPLACED;
}

// `cp` writes a new build into the inode of the old one, so that their mappings look alike.
static bool was_overwritten(const PerfImages *images, const struct perf_image *image)
{
	struct stat status;
	return image->identity.inode && made_on_this_host(images) &&
	       !finder_is_confined(images->finder) && !stat(image->module.path, &status) &&
	       editions_written_after_mapping(images->editions, image->index, &status,
					      images->last_time) &&
	       !judge_host_file(images, image, image->module.path);
}

static bool has_wrong_file(const PerfImages *images, const struct perf_image *image)
{
	if (editions_successor(images->editions, image->index) == NO_ID)
		return was_overwritten(images, image);
	g_autofree char *file = mapped_file(images, image);
	return !file || g_strcmp0(file, image->module.found) != 0;
}

void perf_images_drop_superseded(PerfImages *images)
{
	for (uint32_t index = 0; index < images->modules->all->len; index++) {
		struct perf_image *image = images->modules->all->pdata[index];
		struct module *module = &image->module;
		bool is_stale = generated_map_is_stale(images, image);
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
	if (is_superseded(images, image)) {
		g_autofree char *file = mapped_file(images, image);
		module->problem = IMAGE_SUPERSEDED;
		module_try_elf(module, images->finder, file, NULL);
		return;
	}
	const char *id = recorded_id(images, image);
	module->problem = IMAGE_MISSING;
	g_autofree char *path = g_strdup(module->path);
	if (id && g_str_has_suffix(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = '\0';
	g_autofree char *own = file_at(images, image, path);
	if (own && !id && !finder_is_confined(images->finder) &&
	    (module->problem = judge_host_file(images, image, own)))
		g_clear_pointer(&own, g_free);
	// The kernel calls a module that it found no file for "[name]".
	if (!module_try_elf(module, images->finder, own, id))
		module_search_elf(module, images->finder, module->unit ?: path, id);
}

static void open_vdso(PerfImages *images, struct perf_image *image)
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
	g_autofree char *cached = file_at(images, image, "");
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

static void open_kernel(PerfImages *images, struct perf_image *image)
{
	const struct import_options *options = images->import->options;
	struct module *module = &image->module;
	const char *id = recorded_id(images, image);
	module->base = FROM_BIAS;
	module->problem = IMAGE_NO_KERNEL_SYMBOLS;
	// A vmlinux has lines, but takes far longer to read than kallsyms.
	bool wants_elf = !options->kallsyms && (options->needs.lines || options->needs.inlines);
	Binary *listing = options->vmlinux ? NULL : open_kallsyms(images, image, &module->problem);
	g_autofree char *file = g_strdup(options->vmlinux);
	if (!file && id && (wants_elf || !listing))
		file = file_at(images, image, "") ?: finder_debug_file(images->finder, id);
	if (!module_try_elf(module, images->finder, file, id))
		module->binary = listing
					 ?: options->kallsyms
					    ? open_kallsyms(images, image, &module->problem)
					    : NULL;
	module->is_listing = !module->found;
	if (kernel_shift(images, module->binary, &module->bias)) {
		module->problem = IMAGE_FINE;
	} else {
		module->binary = NULL;
		module->problem = module->problem ?: IMAGE_NO_KERNEL_SYMBOLS;
	}
}

// kallsyms knows a module by its file's stem, with "_" for "-".
static char *module_name(const char *path)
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

static void open_kernel_module(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	module->unit = module_name(module->path);
	module->base = FROM_BIAS;
	open_file(images, image);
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
		return generated_open(importer, image);
	case KIND_KERNEL:
		return open_kernel(importer, image);
	case KIND_KERNEL_MODULE:
		return open_kernel_module(importer, image);
	case KIND_NAMELESS:
		return;
	}
}

static char *edition_of(const struct module *module)
{
	const struct file_identity *identity = &((const struct perf_image *)module)->identity;
	if (identity->kind == KIND_VDSO)
		return g_strdup(identity->narrow ? "32" : "64");
	return *identity->build_id ? g_strdup(identity->build_id)
				   : g_strdup_printf("%" PRIu64 ".%" PRIu64, identity->inode,
						     identity->generation);
}

// perf lists the build-id of the kernel if samples fell in it.
static void start_reading_kallsyms(PerfImages *images)
{
	const struct import_options *options = images->import->options;
	const char *id = g_hash_table_lookup(images->recording->build_ids, KERNEL_IMAGE);
	if (id && options->needs.symbols && options->jobs > 1 && !options->vmlinux &&
	    !options->kallsyms && !images->directory && runs_recorded_kernel(images))
		images->kallsyms_ahead =
			kallsyms_ahead_start(images->finder, id_of_usable_copy(images), KALLSYMS);
}

PerfImages *perf_images_new(struct import *import, const Recording *recording, const Stream *stream,
			    const char *directory, GError **error)
{
	// GLib caches the host's name, which must happen before threads start: see finder_new().
	g_get_host_name();
	Finder *finder = import_finder(import, import->archive, error);
	if (!finder)
		return NULL;
	PerfImages *images = g_new(PerfImages, 1);
	*images =
		(PerfImages){ .import = import,
			      .recording = recording,
			      .modules = modules_new(import, EXTENT_STATED, open_image, images),
			      .finder = finder,
			      .known = interner_new(0),
			      .editions = editions_new(stream_name(stream), stream_status(stream)),
			      .directory = directory,
			      .status = stream_status(stream) };
	images->modules->shows_recorded_paths = true;
	images->modules->edition_of = edition_of;
	perf_images_add(images, span_of(UNKNOWN_IMAGE), &(struct file_identity){ 0 });
	start_reading_kallsyms(images);
	return images;
}

void perf_images_free(PerfImages *images)
{
	g_clear_pointer(&images->kallsyms_ahead, kallsyms_ahead_finish);
	modules_free(images->modules);
	finder_free(images->finder);
	interner_free(images->known);
	editions_free(images->editions);
	g_free(images);
}

uint32_t perf_images_add(PerfImages *images, struct span path, const struct file_identity *identity)
{
	g_autoptr(GString) key = g_string_new_len((const char *)identity, sizeof *identity);
	g_string_append_len(key, path.at, (gssize)path.size);
	uint32_t index = interner_add(images->known, key->str, key->len);
	if (index == images->modules->all->len) {
		struct perf_image *image = modules_add(images->modules, path, sizeof *image);
		image->identity = *identity;
		image->index = index;
	}
	return index;
}
