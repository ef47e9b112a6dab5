#include "recorded_images.h"

#include "import/operf.h"

const char *recorded_id(const PerfImages *images, const struct perf_image *image)
{
	if (*image->identity.build_id)
		return image->identity.build_id;
	return g_hash_table_lookup(images->recording->build_ids, image->identity.kind == KIND_KERNEL
									 ? KERNEL_IMAGE
									 : image->module.path);
}

bool made_on_this_host(const PerfImages *images)
{
	return !g_strcmp0(images->recording->host, g_get_host_name());
}

uint32_t perf_images_add(PerfImages *images, struct span path, const struct file_identity *identity)
{
	// In a session, the kernel goes by OProfile's name for it.
	if (identity->kind == KIND_KERNEL && images->import->operf)
		path = span_of(images->import->operf->kernel);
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
