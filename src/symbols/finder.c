#include "symbols/finder.h"

#include "elf_binary.h"
#include "io/files.h"

#include <link.h>
#include <sys/auxv.h>

struct cached {
	pthread_mutex_t lock; // held while it is opened, so that other files open meanwhile
	bool opened;
	Binary *binary;
};

struct BinaryCache {
	pthread_mutex_t lock;
	GHashTable *files;      // a key made by open_once() -> struct cached
	GHashTable *trees;      // a key made by shared_tree() -> ImageTree
	GPtrArray *places;      // each differs from the others
	GPtrArray *adopted;     // Binary
	Debuginfod *debuginfod; // opened for the first finder that wants it
};

struct Finder {
	BinaryCache *cache;
	const struct places *places;
	pthread_mutex_t lock;
	GHashTable *by_name; // the answers of finder_by_name(), which the finder owns
};

static void cached_free(void *data)
{
	struct cached *entry = data;
	binary_free(entry->binary);
	g_free(entry);
}

static void places_free(void *data)
{
	struct places *places = data;
	g_ptr_array_unref(places->roots);
	g_ptr_array_unref(places->trees);
	g_free(places);
}

static GHashTable *table_by_text(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

BinaryCache *binary_cache_new(void)
{
	BinaryCache *cache = g_new(BinaryCache, 1);
	*cache = (BinaryCache){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.files = table_by_text(cached_free),
		.trees = table_by_text((GDestroyNotify)image_tree_free),
		.places = g_ptr_array_new_with_free_func(places_free),
		.adopted = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
	};
	return cache;
}

void binary_cache_free(BinaryCache *cache)
{
	g_hash_table_unref(cache->files);
	g_ptr_array_unref(cache->adopted);
	g_ptr_array_unref(cache->places);
	g_hash_table_unref(cache->trees);
	debuginfod_free(cache->debuginfod);
	g_free(cache);
}

void binary_cache_empty(BinaryCache *cache)
{
	g_hash_table_remove_all(cache->files);
	g_ptr_array_set_size(cache->adopted, 0);
}

Binary *binary_cache_adopt(BinaryCache *cache, Binary *binary)
{
	hold_lock(&cache->lock);
	g_ptr_array_add(cache->adopted, binary);
	return binary;
}

char *binary_cache_shown_path(BinaryCache *cache, const char *file)
{
	char *shown = NULL;
	GHashTableIter trees;
	hold_lock(&cache->lock);
	g_hash_table_iter_init(&trees, cache->trees);
	for (void *tree; !shown && g_hash_table_iter_next(&trees, NULL, &tree);)
		shown = image_tree_shown_path(tree, file);
	return shown;
}

static bool add_root(struct places *places, const char *root, GError **error)
{
	if (!root)
		return true;
	g_autofree char *canonical = path_resolve("", root);
	if (!canonical || !is_directory(canonical))
		return fail(error, "%s is not a directory", root);
	g_ptr_array_add(places->roots, g_strdup(strcmp(canonical, "/") ? canonical : ""));
	places->confined = true;
	return true;
}

static ImageTree *shared_tree(BinaryCache *cache, const char *root, const char *path,
			      GError **error)
{
	g_autofree char *key = g_strdup_printf("%zu:%s", strlen(root), path);
	ImageTree *tree = g_hash_table_lookup(cache->trees, key);
	if (!tree && (tree = image_tree_new(root, path, error)))
		g_hash_table_insert(cache->trees, g_steal_pointer(&key), tree);
	return tree;
}

// A path that does not exist in `root` adds nothing, and is no error.
static bool add_tree(BinaryCache *cache, struct places *places, const char *root, const char *path,
		     GError **error)
{
	g_autofree char *real = path_resolve(root, path);
	if (!real || (!is_directory(real) && !is_regular_file(real)))
		return true;
	ImageTree *tree = shared_tree(cache, root, real, error);
	if (tree)
		g_ptr_array_add(places->trees, tree);
	else
		g_prefix_error(error, "--image-path: ");
	return tree != NULL;
}

// As in opreport, the path counts inside the archive or root. If it is not there, the user has
// named a place on this host. So may a relative one, as "." is in every archive.
static bool add_image_path(BinaryCache *cache, struct places *places, const char *path,
			   GError **error)
{
	unsigned before = places->trees->len;
	for (unsigned i = 0; i < places->roots->len; i++) {
		if (!add_tree(cache, places, places->roots->pdata[i], path, error))
			return false;
	}
	bool on_host = places->confined && (places->trees->len == before || *path != '/');
	if (on_host && !add_tree(cache, places, "", path, error))
		return false;
	return places->trees->len > before ||
	       fail(error, "--image-path: %s is not a directory or file%s", path,
		    places->confined ? ", in the archive or root or on this host" : "");
}

static bool fill_places(BinaryCache *cache, struct places *places,
			const struct search_places *wanted, GError **error)
{
	if (!add_root(places, wanted->archive, error) || !add_root(places, wanted->root, error))
		return false;
	if (!places->confined)
		g_ptr_array_add(places->roots, g_strdup(""));
	for (unsigned i = 0; wanted->image_paths && i < wanted->image_paths->len; i++) {
		if (!add_image_path(cache, places, wanted->image_paths->pdata[i], error))
			return false;
	}
	if (wanted->debuginfod)
		places->debuginfod = cache->debuginfod =
			cache->debuginfod ?: debuginfod_open(error);
	return !wanted->debuginfod || places->debuginfod;
}

static bool have_equal_items(const GPtrArray *a, const GPtrArray *b, GEqualFunc equal)
{
	for (unsigned i = 0; a->len == b->len && i < a->len; i++) {
		if (!equal(a->pdata[i], b->pdata[i]))
			return false;
	}
	return a->len == b->len;
}

static gboolean are_same_places(const void *left, const void *right)
{
	const struct places *a = left, *b = right;
	return a->confined == b->confined && a->debuginfod == b->debuginfod &&
	       have_equal_items(a->roots, b->roots, g_str_equal) &&
	       have_equal_items(a->trees, b->trees, g_direct_equal);
}

// Finders that look in the same places share them, and so share the binaries found there.
static const struct places *shared_places(BinaryCache *cache, const struct search_places *wanted,
					  GError **error)
{
	struct places *places = g_new(struct places, 1);
	*places = (struct places){ .roots = g_ptr_array_new_with_free_func(g_free),
				   .trees = g_ptr_array_new() };
	bool usable = fill_places(cache, places, wanted, error);
	unsigned index = 0;
	if (usable &&
	    !g_ptr_array_find_with_equal_func(cache->places, places, are_same_places, &index)) {
		g_ptr_array_add(cache->places, places);
		return places;
	}
	places_free(places);
	return usable ? cache->places->pdata[index] : NULL;
}

Finder *finder_new(BinaryCache *cache, const struct search_places *wanted, GError **error)
{
	// GLib caches the home directory under a lock that ThreadSanitizer cannot see, so it is
	// asked for once before any thread starts.
	g_get_home_dir();
	pthread_mutex_lock(&cache->lock);
	const struct places *places = shared_places(cache, wanted, error);
	pthread_mutex_unlock(&cache->lock);
	if (!places)
		return NULL;
	Finder *finder = g_new(Finder, 1);
	*finder = (Finder){ cache, places, PTHREAD_MUTEX_INITIALIZER,
			    table_by_text((GDestroyNotify)g_ptr_array_unref) };
	return finder;
}

void finder_free(Finder *finder)
{
	g_hash_table_unref(finder->by_name);
	g_free(finder);
}

bool finder_is_confined(const Finder *finder)
{
	return finder->places->confined;
}

char *finder_at_path(const Finder *finder, const char *path)
{
	return places_at_path(finder->places, path);
}

// A /proc that is mounted under the root shows today's kernel. Its files claim to be empty.
char *finder_saved_kallsyms(const Finder *finder)
{
	g_autofree char *file =
		finder_is_confined(finder) ? finder_at_path(finder, "/proc/kallsyms") : NULL;
	struct stat status;
	return file && !stat(file, &status) && status.st_size ? g_steal_pointer(&file) : NULL;
}

const GPtrArray *finder_by_name(Finder *finder, const char *path)
{
	const char *name = base_name(path);
	const GPtrArray *trees = finder->places->trees;
	pthread_mutex_lock(&finder->lock);
	GPtrArray *files = g_hash_table_lookup(finder->by_name, name);
	if (!files) {
		files = places_by_name(finder->places, name);
		for (unsigned i = 0, named = files->len; !named && i < trees->len; i++)
			image_tree_by_module(trees->pdata[i], name, files);
		g_hash_table_insert(finder->by_name, g_strdup(name), files);
	}
	pthread_mutex_unlock(&finder->lock);
	return files->len ? files : NULL;
}

bool build_ids_match(const char *recorded, const char *actual)
{
	enum { MOST_RECORDED = 40 };
	if (!recorded || !actual)
		return false;
	size_t length = MIN(strlen(actual), MAX(strlen(recorded), MOST_RECORDED));
	return !strncmp(recorded, actual, length) &&
	       strspn(recorded + length, "0") == strlen(recorded + length);
}

// Returns the first of the files that is of that build, or NULL. Debug files hold no code.
static const char *first_of_build(const GPtrArray *files, const char *build_id, bool needs_code)
{
	for (unsigned i = 0; i < files->len; i++) {
		struct elf_file file = { 0 };
		bool fits = elf_file_open(&file, files->pdata[i]) &&
			    !elf_file_is_cut_short(&file) &&
			    build_ids_match(build_id, file.build_id) &&
			    (!needs_code || !elf_file_is_debug_only(&file));
		elf_file_close(&file);
		if (fits)
			return files->pdata[i];
	}
	return NULL;
}

const char *finder_only_build(const GPtrArray *files)
{
	if (files->len == 1)
		return files->pdata[0];
	g_autofree char *build_id = elf_build_id_of(files->pdata[0]);
	for (unsigned i = 1; i < files->len; i++) {
		g_autofree char *other = elf_build_id_of(files->pdata[i]);
		if (!build_ids_match(build_id, other))
			return NULL;
	}
	return first_of_build(files, build_id, true) ?: files->pdata[0];
}

static char *in_image_paths(const Finder *finder, const char *build_id, bool needs_code)
{
	g_autoptr(GPtrArray) files = places_by_build_id(finder->places, build_id, false);
	return g_strdup(first_of_build(files, build_id, needs_code));
}

char *finder_in_perf_cache(const Finder *finder, const char *build_id, const char *kind)
{
	return places_in_perf_cache(finder->places, build_id, kind);
}

char *finder_by_build_id(Finder *finder, const char *build_id, const char *kind)
{
	const struct places *places = finder->places;
	char *file = places_in_perf_cache(places, build_id, kind);
	if (!file && !strcmp(kind, "kallsyms")) {
		g_autoptr(GPtrArray) files = places_by_build_id(places, build_id, true);
		return files->len ? g_strdup(files->pdata[0]) : NULL;
	}
	file = file ?: in_image_paths(finder, build_id, true);
	if (file || strcmp(kind, "elf") != 0)
		return file;
	file = places_under_build_id(places, SYSTEM_DEBUG_FILES, build_id, "")
		       ?: debuginfod_fetch(places->debuginfod, build_id, true);
	return file ?: finder_debug_file(finder, build_id);
}

char *finder_debug_file(Finder *finder, const char *build_id)
{
	const struct places *places = finder->places;
	char *file = places_under_build_id(places, SYSTEM_DEBUG_FILES, build_id, ".debug")
			     ?: places_in_perf_cache(places, build_id, "debug");
	file = file ?: in_image_paths(finder, build_id, false);
	return file ?: debuginfod_fetch(places->debuginfod, build_id, false);
}

static Binary *open_elf(const Finder *finder, const char *file)
{
	struct elf_file image = { 0 };
	if (elf_file_open(&image, file) && !elf_file_is_cut_short(&image))
		return binary_from_elf_file(&image, finder->places);
	elf_file_close(&image);
	return NULL;
}

static Binary *open_listing(const char *file, Binary *(*parse)(struct span))
{
	g_autoptr(GBytes) bytes = file_read(file, NULL);
	if (!bytes)
		return NULL;
	struct span text = span_of_bytes(bytes);
	span_take(&text, "\xef\xbb\xbf");
	return parse(text);
}

static Binary *open_own_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	return header ? binary_from_elf_bytes(header, header->e_shoff + (size_t)header->e_shnum *
										header->e_shentsize)
		      : NULL;
}

enum kind { ELF_FILE, KALLSYMS, JIT_MAP, OWN_VDSO };

static Binary *open_as(const Finder *finder, enum kind kind, const char *file)
{
	if (kind == ELF_FILE)
		return open_elf(finder, file);
	if (kind == OWN_VDSO)
		return open_own_vdso();
	return open_listing(file, kind == KALLSYMS ? binary_from_kallsyms : binary_from_jit_map);
}

static Binary *open_once(Finder *finder, enum kind kind, const char *file)
{
	BinaryCache *cache = finder->cache;
	// A finder must not be handed debug files that were found in places other than its own.
	const void *places = kind == ELF_FILE ? finder->places : NULL;
	g_autofree char *key = g_strdup_printf("%d:%p:%s", kind, places, file);
	pthread_mutex_lock(&cache->lock);
	struct cached *entry = g_hash_table_lookup(cache->files, key);
	if (!entry) {
		entry = g_new(struct cached, 1);
		*entry = (struct cached){ .lock = PTHREAD_MUTEX_INITIALIZER };
		g_hash_table_insert(cache->files, g_steal_pointer(&key), entry);
	}
	pthread_mutex_unlock(&cache->lock);

	hold_lock(&entry->lock);
	if (!entry->opened)
		entry->binary = open_as(finder, kind, file);
	entry->opened = true;
	return entry->binary;
}

Binary *finder_open_elf(Finder *finder, const char *file)
{
	return open_once(finder, ELF_FILE, file);
}

Binary *finder_open_kallsyms(Finder *finder, const char *file)
{
	return open_once(finder, KALLSYMS, file);
}

Binary *finder_open_jit_map(Finder *finder, const char *file)
{
	return open_once(finder, JIT_MAP, file);
}

Binary *finder_open_own_vdso(Finder *finder)
{
	return open_once(finder, OWN_VDSO, "");
}
