#include "image_tags.h"

#include "io/files.h"

// Resolves as much of a path as exists, since its end may be a glob or a file that is gone by now.
// NULL if there is nothing to resolve.
static char *resolve_leading_part(const char *root, const char *path)
{
	if (*root && *path != '/')
		return NULL;
	g_autofree char *start = g_strdup(path);
	for (char *slash;; *slash = '\0') {
		g_autofree char *real = path_resolve(root, start);
		if (real) {
			g_autofree char *whole = g_build_filename("/", real + strlen(root),
								  path + strlen(start), NULL);
			return g_canonicalize_filename(whole, NULL);
		}
		if (!(slash = strrchr(start, '/')))
			return strchr(path, '/') ? g_canonicalize_filename(path, NULL) : NULL;
	}
}

void image_tags_resolve(Spec *spec, const char *root)
{
	static const enum tag tags[] = { TAG_IMAGE, TAG_LIB_IMAGE, TAG_IMAGE_EXCLUDE,
					 TAG_BARE_IMAGE };
	for (size_t t = 0; t < G_N_ELEMENTS(tags); t++) {
		GPtrArray *values = spec->values[tags[t]];
		for (unsigned i = 0, given = values->len; i < given; i++) {
			g_autofree char *real = resolve_leading_part(root, values->pdata[i]);
			if (real &&
			    !g_ptr_array_find_with_equal_func(values, real, g_str_equal, NULL))
				spec_add_value(spec, tags[t], real);
		}
	}
}
