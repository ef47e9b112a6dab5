#include "image_search.h"

#include "base/limits.h"
#include "io/files.h"
#include "manifest.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

enum image_problem judge_host_file(const struct module *module, const char *file)
{
	const struct file_facts *recorded = &module->recorded;
	struct stat status;
	if (stat(file, &status))
		return IMAGE_MISSING;
	bool same_inode = (uint32_t)recorded->inode == (uint32_t)status.st_ino &&
			  !is_other_generation(file, recorded->generation);
	if (recorded->host == HOST_OTHER || (recorded->host == HOST_UNKNOWN && !same_inode))
		return IMAGE_FOREIGN;
	if (recorded->mtime && recorded->mtime != (uint64_t)status.st_mtime)
		return IMAGE_MODIFIED;
	bool is_newer = recorded->used_by > 0 && seconds_of(status.st_mtim) > recorded->used_by;
	return (recorded->inode && !same_inode) || is_newer ? IMAGE_REPLACED : IMAGE_FINE;
}

char *module_file_at(const Modules *modules, const struct module *module, const char *path)
{
	const struct archived_input *input = modules->import->archived;
	g_autofree char *version = input ? modules->version_of(module) : NULL;
	const char *place = input ? archived_input_place(input, module->path, version) : NULL;
	return finder_at_path(modules->finder, place ?: path);
}

char *module_trusted_file(const Modules *modules, const struct module *module, const char *path,
			  const char *build_id, enum image_problem *problem)
{
	g_autofree char *file = module_file_at(modules, module, path);
	*problem = file ? IMAGE_FINE : IMAGE_MISSING;
	if (file && !build_id && !finder_is_confined(modules->finder))
		*problem = judge_host_file(module, file);
	return *problem ? NULL : g_steal_pointer(&file);
}

bool module_try_elf(const Modules *modules, struct module *module, const char *file,
		    const char *build_id)
{
	if (!file)
		return false;
	Binary *binary = finder_open_elf(modules->finder, file);
	if (!binary || (build_id && !build_ids_match(build_id, binary_build_id(binary)))) {
		module->problem = binary ? IMAGE_REBUILT : IMAGE_DAMAGED;
		return false;
	}
	module->binary = binary;
	module->problem = IMAGE_FINE;
	g_free(module->found);
	module->found = g_strdup(file);
	return true;
}

void module_find_elf(const Modules *modules, struct module *module, const char *path,
		     const char *name, const char *build_id)
{
	g_autofree char *own =
		module_trusted_file(modules, module, path, build_id, &module->problem);
	if (module_try_elf(modules, module, own, build_id))
		return;
	const GPtrArray *namesakes = finder_by_name(modules->finder, name);
	const char *only = namesakes ? finder_only_build(namesakes) : NULL;
	bool by_name = module_try_elf(modules, module, only, build_id);
	// A debug file has no unwind tables, so the image itself is better if it can be found.
	if (by_name && binary_bytes(module->binary, binary_text_address(module->binary), 1).size)
		return;
	if (namesakes && !only)
		module->problem = build_id ? IMAGE_REBUILT : IMAGE_AMBIGUOUS;
	g_autofree char *file =
		build_id ? finder_by_build_id(modules->finder, build_id, "elf") : NULL;
	if (module_try_elf(modules, module, file, build_id) || by_name)
		module->problem = IMAGE_FINE;
}

enum image_problem listing_problem(const char *file)
{
	struct stat status;
	return !stat(file, &status) && status.st_size > MAX_WHOLE_BYTES ? IMAGE_LISTING_TOO_LARGE
									: IMAGE_LISTING_UNREADABLE;
}
