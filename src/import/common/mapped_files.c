#include "mapped_files.h"

#include "image_search.h"
#include "io/files.h"
#include "model/names.h"

struct mapped_module {
	struct module module;
	const char *build_id; // NULL if the profile has none
};

static void open_mapped(void *data, struct module *module)
{
	const MappedFiles *files = data;
	const struct mapped_module *mapped = (const struct mapped_module *)module;
	const char *id = mapped->build_id;
	enum image_kind kind = image_kind_of(span_of(module->path));
	if (kind != IS_PROGRAM && kind != IS_LIBRARY && !(kind == IS_UNKNOWN && id))
		return;
	module_find_elf(files->modules, module, module->path, module->path, id);
}

static char *version_of(const struct module *module)
{
	const struct mapped_module *mapped = (const struct mapped_module *)module;
	return g_strdup(mapped->build_id) ?: g_strdup_printf("%" PRIu64, module->recorded.inode);
}

MappedFiles *mapped_files_new(struct import *import, const Stream *stream, double stated_end,
			      GError **error)
{
	g_autofree MappedFiles *files = g_new(MappedFiles, 1);
	Modules *modules = modules_new(import, import->archive, EXTENT_STATED, open_mapped,
				       version_of, files, error);
	if (!modules)
		return NULL;
	*files = (MappedFiles){ modules, interner_new(0), stated_end };
	// The date of a download or a copy is too late.
	const struct stat *status = stream_status(stream);
	if (status && (stated_end <= 0 || seconds_of(status->st_mtim) < stated_end))
		files->written = seconds_of(status->st_mtim);
	return g_steal_pointer(&files);
}

void mapped_files_free(MappedFiles *files)
{
	modules_free(files->modules);
	interner_free(files->known);
	g_free(files);
}

struct module *mapped_files_add(MappedFiles *files, struct mapped_file file)
{
	g_autofree char *key =
		g_strdup_printf("%d %" PRIu64 " %zu %s%s", file.is_unplaced, file.inode,
				strlen(file.path), file.path, file.build_id);
	uint32_t index = interner_add(files->known, key, strlen(key));
	if (index == files->modules->all->len) {
		struct mapped_module *mapped =
			modules_add(files->modules, span_of(file.path), sizeof *mapped);
		// A build-id becomes part of a path, and some profilers put other text there.
		size_t digits = strlen(file.build_id);
		bool is_hex = digits && strspn(file.build_id, "0123456789abcdef") == digits;
		const char *kept = interner_key(files->known, index);
		mapped->build_id = is_hex ? kept + strlen(kept) - digits : NULL;
		mapped->module.recorded =
			(struct file_facts){ .inode = file.inode, .used_by = files->written };
		mapped->module.base = file.is_unplaced ? FROM_BIAS : FROM_FILE_START;
	}
	return files->modules->all->pdata[index];
}
