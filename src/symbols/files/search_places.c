#include "search_places.h"

#include "io/files.h"

const char *places_root_of(const struct places *places, const char *file)
{
	for_each_pointer(const char, root, places->roots) {
		if (is_below(file, root))
			return root;
	}
	return NULL;
}

const char *places_inside_root(const struct places *places, const char *file)
{
	return file + strlen(places_root_of(places, file) ?: "");
}

char *places_at_path(const struct places *places, const char *path)
{
	for (unsigned i = 0; *path == '/' && i < places->roots->len; i++) {
		g_autofree char *file = path_resolve(places->roots->pdata[i], path);
		if (file && is_regular_file(file))
			return g_steal_pointer(&file);
	}
	return NULL;
}

char *build_id_path(const char *directory, const char *build_id, const char *suffix)
{
	return g_strdup_printf("%s/.build-id/%.2s/%s%s", directory, build_id,
			       build_id + strnlen(build_id, 2), suffix);
}

// Tries the id as recorded, then without the zeros that may pad one of 16 or 8 bytes.
char *places_under_build_id(const struct places *places, const char *directory,
			    const char *build_id, const char *suffix)
{
	size_t whole = strlen(build_id), lengths[] = { whole, 32, 16 };
	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
		size_t length = lengths[i];
		if (length < 4 || length > whole ||
		    strspn(build_id + length, "0") != whole - length)
			continue;
		g_autofree char *id = g_strndup(build_id, length);
		g_autofree char *path = build_id_path(directory, id, suffix);
		char *file = places_at_path(places, path);
		if (file)
			return file;
	}
	return NULL;
}

static char *in_cache_at(const struct places *places, const char *cache, const char *build_id,
			 const char *kind)
{
	g_autofree char *suffix = g_strconcat("/", kind, NULL);
	char *file = places_under_build_id(places, cache, build_id, suffix);
	// Before perf 4.8 the entry was the file itself.
	return file || !strcmp(kind, "debug") ? file
					      : places_under_build_id(places, cache, build_id, "");
}

char *places_in_perf_cache(const struct places *places, const char *build_id, const char *kind)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");
	g_autofree char *cache = chosen ? g_canonicalize_filename(chosen, NULL)
					: g_build_filename(g_get_home_dir(), ".debug", NULL);
	char *file = in_cache_at(places, cache, build_id, kind);
	if (file || !places->confined)
		return file;
	// An archive may bring a cache along: a copy of ~/.debug, or what `perf archive` packs.
	return in_cache_at(places, "/.debug", build_id, kind)
		       ?: in_cache_at(places, "", build_id, kind);
}

GPtrArray *places_by_name(const struct places *places, const char *name)
{
	GPtrArray *files = g_ptr_array_new();
	for (unsigned i = 0; i < places->trees->len; i++)
		image_tree_by_name(places->trees->pdata[i], name, files);
	return files;
}

GPtrArray *places_by_build_id(const struct places *places, const char *build_id, bool kallsyms)
{
	GPtrArray *files = g_ptr_array_new();
	for (unsigned i = 0; i < places->trees->len; i++)
		image_tree_by_build_id(places->trees->pdata[i], build_id, kallsyms, files);
	return files;
}
