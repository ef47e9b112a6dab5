#include "image_tags.h"

#include "io/files.h"

// Resolves as much of a path as exists, since its end may be a glob or a file that is gone by now.
// NULL if there is nothing to resolve.
static char *resolve_leading_part(const char *root, const char *path)
{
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

static void resolve_tags(Spec *spec, const char *root, bool absolute)
{
	static const enum tag tags[] = { TAG_IMAGE, TAG_LIB_IMAGE, TAG_IMAGE_EXCLUDE,
					 TAG_BARE_IMAGE };
	for (size_t t = 0; t < G_N_ELEMENTS(tags); t++) {
		GPtrArray *values = spec->values[tags[t]];
		for (unsigned i = 0, given = values->len; i < given; i++) {
			const char *path = values->pdata[i];
			if (g_path_is_absolute(path) != absolute &&
			    (absolute || tags[t] != TAG_BARE_IMAGE))
				continue;
			g_autofree char *real = resolve_leading_part(root, path);
			if (real &&
			    !g_ptr_array_find_with_equal_func(values, real, g_str_equal, NULL))
				spec_add_value(spec, tags[t], real);
		}
	}
}

void image_tags_resolve_here(Spec *spec)
{
	resolve_tags(spec, "", false);
}

void image_tags_resolve_in(Spec *spec, const char *root)
{
	resolve_tags(spec, root, true);
}
