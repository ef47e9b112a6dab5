#include "generated.h"

void generated_open(PerfImages *images, struct perf_image *image)
{
	struct module *module = &image->module;
	g_autofree char *file = finder_is_confined(images->finder) || made_on_this_host(images)
					? finder_at_path(images->finder, module->path)
					: NULL;
	const GPtrArray *others = file ? NULL : finder_by_name(images->finder, module->path);
	if (others && others->len == 1)
		file = g_strdup(others->pdata[0]);
	module->binary = file ? finder_open_jit_map(images->finder, file) : NULL;
	module->base = FROM_BIAS;
	module->problem = module->binary ? IMAGE_FINE
			  : file         ? listing_problem(file)
					 : IMAGE_NO_JIT_MAP;
}
