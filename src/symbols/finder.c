#include "symbols/finder.h"

#include "debuginfod.h"
#include "elf_binary.h"
#include "io/files.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <zlib.h>

struct cached {
	pthread_mutex_t lock; // held while it is opened, so that other files open meanwhile
	bool opened;
	Binary *binary;
};

struct BinaryCache {
	pthread_mutex_t lock;
	GHashTable *files; // a key made by open_once() -> struct cached
	GPtrArray *adopted;
	Debuginfod *debuginfod; // opened for the first finder that wants it
};

struct Finder {
	BinaryCache *cache;
	GPtrArray *roots; // canonical; "" alone stands for this host
	bool confined;
	GPtrArray *image_paths; // canonical
	Debuginfod *debuginfod;
	pthread_mutex_t lock;
	GHashTable *by_name; // base name -> GPtrArray of paths; made when first needed
};

static void cached_free(void *data)
{
	struct cached *entry = data;
	binary_free(entry->binary);
	g_free(entry);
}

BinaryCache *binary_cache_new(void)
{
	BinaryCache *cache = g_new(BinaryCache, 1);
	*cache = (BinaryCache){ PTHREAD_MUTEX_INITIALIZER,
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cached_free),
				g_ptr_array_new_with_free_func((GDestroyNotify)binary_free), NULL };
	return cache;
}

void binary_cache_free(BinaryCache *cache)
{
	g_hash_table_unref(cache->files);
	g_ptr_array_unref(cache->adopted);
	debuginfod_free(cache->debuginfod);
	g_free(cache);
}

Binary *binary_cache_adopt(BinaryCache *cache, Binary *binary)
{
	pthread_mutex_lock(&cache->lock);
	g_ptr_array_add(cache->adopted, binary);
	pthread_mutex_unlock(&cache->lock);
	return binary;
}

static Debuginfod *shared_debuginfod(BinaryCache *cache, GError **error)
{
	pthread_mutex_lock(&cache->lock);
	Debuginfod *client = cache->debuginfod = cache->debuginfod ?: debuginfod_open(error);
	pthread_mutex_unlock(&cache->lock);
	return client;
}

static bool add_root(Finder *finder, const char *root, GError **error)
{
	if (!root)
		return true;
	g_autofree char *canonical = path_resolve("", root);
	if (!canonical || !is_directory(canonical))
		return fail(error, "%s is not a directory", root);
	g_ptr_array_add(finder->roots, g_strdup(strcmp(canonical, "/") ? canonical : ""));
	finder->confined = true;
	return true;
}

static bool add_image_path(Finder *finder, const char *path, GError **error)
{
	unsigned before = finder->image_paths->len;
	for (unsigned i = 0; i < finder->roots->len; i++) {
		g_autofree char *directory = path_resolve(finder->roots->pdata[i], path);
		if (directory && is_directory(directory))
			g_ptr_array_add(finder->image_paths, g_steal_pointer(&directory));
	}
	return finder->image_paths->len > before ||
	       fail(error, "--image-path: %s is not a directory%s", path,
		    finder->confined ? " inside the archive or root" : "");
}

Finder *finder_new(BinaryCache *cache, const struct search_places *places, GError **error)
{
	// GLib caches the home directory under a lock that ThreadSanitizer cannot see, so it is
	// asked for once before any thread starts.
	g_get_home_dir();
	g_autoptr(Finder) finder = g_new(Finder, 1);
	*finder = (Finder){ .cache = cache,
			    .roots = g_ptr_array_new_with_free_func(g_free),
			    .image_paths = g_ptr_array_new_with_free_func(g_free),
			    .lock = PTHREAD_MUTEX_INITIALIZER };
	if (!add_root(finder, places->archive, error) || !add_root(finder, places->root, error))
		return NULL;
	if (!finder->confined)
		g_ptr_array_add(finder->roots, g_strdup(""));
	for (unsigned i = 0; places->image_paths && i < places->image_paths->len; i++) {
		if (!add_image_path(finder, places->image_paths->pdata[i], error))
			return NULL;
	}
	if (places->debuginfod && !(finder->debuginfod = shared_debuginfod(cache, error)))
		return NULL;
	return g_steal_pointer(&finder);
}

void finder_free(Finder *finder)
{
	g_ptr_array_unref(finder->roots);
	g_ptr_array_unref(finder->image_paths);
	g_clear_pointer(&finder->by_name, g_hash_table_unref);
	g_free(finder);
}

BinaryCache *finder_cache(const Finder *finder)
{
	return finder->cache;
}

bool finder_is_confined(const Finder *finder)
{
	return finder->confined;
}

char *finder_at_path(const Finder *finder, const char *path)
{
	for (unsigned i = 0; *path == '/' && i < finder->roots->len; i++) {
		g_autofree char *file = path_resolve(finder->roots->pdata[i], path);
		if (file && is_regular_file(file))
			return g_steal_pointer(&file);
	}
	return NULL;
}

// A /proc that is mounted under the root shows today's kernel. Its files claim to be empty.
char *finder_saved_kallsyms(const Finder *finder)
{
	g_autofree char *file = finder->confined ? finder_at_path(finder, "/proc/kallsyms") : NULL;
	struct stat status;
	return file && !stat(file, &status) && status.st_size ? g_steal_pointer(&file) : NULL;
}

// Returns a real file's path as seen from inside its root.
static const char *inside_root(const Finder *finder, const char *file)
{
	for (unsigned i = 0; i < finder->roots->len; i++) {
		const char *root = finder->roots->pdata[i];
		if (g_str_has_prefix(file, root) && file[strlen(root)] == '/')
			return file + strlen(root);
	}
	return file;
}

// The kernel spells "-" and "," in a module's name as "_".
static char *module_key(const char *name)
{
	return g_strdelimit(g_strconcat("/", name, NULL), "-,", '_');
}

static void index_file(Finder *finder, char *key, const char *file)
{
	GPtrArray *files = g_hash_table_lookup(finder->by_name, key);
	if (files)
		g_free(key);
	else
		g_hash_table_insert(finder->by_name, key,
				    files = g_ptr_array_new_with_free_func(g_free));
	g_ptr_array_add(files, g_strdup(file));
}

static void index_image_paths(Finder *finder)
{
	finder->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < finder->image_paths->len; i++)
		directory_walk(finder->image_paths->pdata[i], NULL, files);
	for (unsigned i = 0; i < files->len; i++) {
		const char *path = files->pdata[i], *name = base_name(path);
		g_autofree char *target =
			g_file_test(path, G_FILE_TEST_IS_SYMLINK)
				? finder_at_path(finder, inside_root(finder, path))
				: g_strdup(path);
		if (!target || !g_hash_table_add(seen, g_strconcat(name, "/", target, NULL)))
			continue;
		index_file(finder, g_strdup(name), target);
		if (g_str_has_suffix(name, ".ko"))
			index_file(finder, module_key(name), target);
	}
}

const GPtrArray *finder_by_name(Finder *finder, const char *path)
{
	pthread_mutex_lock(&finder->lock);
	if (!finder->by_name)
		index_image_paths(finder);
	pthread_mutex_unlock(&finder->lock);
	g_autofree char *module = g_strconcat(base_name(path), ".ko", NULL);
	g_autofree char *key = module_key(module);
	return g_hash_table_lookup(finder->by_name, base_name(path))
		       ?: g_hash_table_lookup(finder->by_name, key);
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

// Tries the id as recorded, then without the zeros that may pad one of 16 or 8 bytes.
static char *under_build_id(const Finder *finder, const char *directory, const char *build_id,
			    const char *suffix)
{
	size_t whole = strlen(build_id), lengths[] = { whole, 32, 16 };
	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
		size_t length = lengths[i];
		if (length < 4 || length > whole ||
		    strspn(build_id + length, "0") != whole - length)
			continue;
		g_autofree char *path =
			g_strdup_printf("%s/.build-id/%.2s/%.*s%s", directory, build_id,
					(int)length - 2, build_id + 2, suffix);
		char *file = finder_at_path(finder, path);
		if (file)
			return file;
	}
	return NULL;
}

static char *in_cache_at(const Finder *finder, const char *cache, const char *build_id,
			 const char *kind)
{
	g_autofree char *suffix = g_strconcat("/", kind, NULL);
	char *file = under_build_id(finder, cache, build_id, suffix);
	// Before perf 4.8 the entry was the file itself.
	return file || !strcmp(kind, "debug") ? file : under_build_id(finder, cache, build_id, "");
}

static char *in_perf_cache(const Finder *finder, const char *build_id, const char *kind)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");
	g_autofree char *cache = chosen ? g_canonicalize_filename(chosen, NULL)
					: g_build_filename(g_get_home_dir(), ".debug", NULL);
	char *file = in_cache_at(finder, cache, build_id, kind);
	if (file || !finder->confined)
		return file;
	// An archive may bring a cache along: a copy of ~/.debug, or what `perf archive` packs.
	return in_cache_at(finder, "/.debug", build_id, kind)
		       ?: in_cache_at(finder, "", build_id, kind);
}

char *finder_by_build_id(Finder *finder, const char *build_id, const char *kind)
{
	char *file = in_perf_cache(finder, build_id, kind);
	if (file || strcmp(kind, "elf") != 0)
		return file;
	return under_build_id(finder, "/usr/lib/debug", build_id, "")
		       ?: debuginfod_fetch(finder->debuginfod, build_id, true);
}

static char *local_debug_file(const Finder *finder, const char *build_id)
{
	return under_build_id(finder, "/usr/lib/debug", build_id, ".debug")
		       ?: in_perf_cache(finder, build_id, "debug");
}

char *finder_debug_file(Finder *finder, const char *build_id)
{
	return local_debug_file(finder, build_id)
		       ?: debuginfod_fetch(finder->debuginfod, build_id, false);
}

// Attaches the file if it was split from this very build. Frees `file`.
static bool try_debug_file(struct elf_build *build, char *file, const GElf_Word *checksum)
{
	g_autofree char *path = file;
	struct elf_file *debug = &build->debug;
	if (!path || !strcmp(path, build->image.path) || !elf_file_open(debug, path))
		return false;
	struct span bytes = span_of_bytes(debug->bytes);
	bool matches =
		build->image.build_id && debug->build_id
			? !strcmp(build->image.build_id, debug->build_id)
			: checksum && *checksum == crc32_z(0, (const Bytef *)bytes.at, bytes.size);
	if (!matches)
		elf_file_close(debug);
	return matches;
}

static void attach_debug_file(Finder *finder, struct elf_build *build)
{
	const char *build_id = build->image.build_id;
	if (build_id && try_debug_file(build, local_debug_file(finder, build_id), NULL))
		return;
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(build->image.elf, &checksum);
	g_autofree char *directory = g_path_get_dirname(inside_root(finder, build->image.path));
	const char *const places[][2] = { { directory, ".debug" },
					  { "/usr/lib/debug", directory },
					  { directory, "" } };
	for (size_t i = 0; name && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_build_filename(places[i][0], places[i][1], name, NULL);
		if (try_debug_file(build, finder_at_path(finder, path), &checksum))
			return;
	}
	if (build_id)
		try_debug_file(build, debuginfod_fetch(finder->debuginfod, build_id, false), NULL);
}

// Attaches the file if it has that build-id. Frees `file`.
static bool try_alternate_file(struct elf_build *build, char *file, const char *build_id)
{
	g_autofree char *path = file;
	if (path && elf_file_open(&build->alternate, path) &&
	    g_strcmp0(build->alternate.build_id, build_id) != 0)
		elf_file_close(&build->alternate);
	return build->alternate.elf != NULL;
}

static void attach_alternate_file(Finder *finder, struct elf_build *build)
{
	const struct elf_file *linking = elf_build_lines(build);
	g_autofree char *build_id = NULL;
	const char *link = elf_file_alternate_link(linking, &build_id);
	if (!link)
		return;
	g_autofree char *directory = g_path_get_dirname(inside_root(finder, linking->path));
	g_autofree char *path = g_build_filename(*link == '/' ? "/" : directory, link, NULL);
	if (!try_alternate_file(build, finder_at_path(finder, path), build_id))
		try_alternate_file(build, finder_debug_file(finder, build_id), build_id);
}

static Binary *open_elf(Finder *finder, const char *file)
{
	struct elf_build build = { .confined = finder->confined, .debuginfod = finder->debuginfod };
	if (!elf_file_open(&build.image, file) || elf_file_is_cut_short(&build.image)) {
		elf_file_close(&build.image);
		return NULL;
	}
	if (!elf_file_has_lines(&build.image) || !elf_file_section(&build.image, ".symtab"))
		attach_debug_file(finder, &build);
	attach_alternate_file(finder, &build);
	// A file from debuginfod lies outside every root, yet its sources must be sought inside.
	size_t root_size = (size_t)(inside_root(finder, file) - file);
	if (finder->confined)
		build.root = root_size ? g_strndup(file, root_size)
				       : g_strconcat(finder->roots->pdata[0], NULL);
	if (build.root && !*build.root) {
		g_free(build.root);
		build.root = g_strdup("/");
	}
	return binary_from_elf_build(&build);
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

static Binary *open_once(Finder *finder, enum kind kind, const char *file)
{
	BinaryCache *cache = finder->cache;
	// A confined finder must not be handed debug files that another one found on the host.
	g_autofree char *key = g_strdup_printf("%d:%d:%s", kind, finder->confined, file);
	pthread_mutex_lock(&cache->lock);
	struct cached *entry = g_hash_table_lookup(cache->files, key);
	if (!entry) {
		entry = g_new(struct cached, 1);
		*entry = (struct cached){ .lock = PTHREAD_MUTEX_INITIALIZER };
		g_hash_table_insert(cache->files, g_steal_pointer(&key), entry);
	}
	pthread_mutex_unlock(&cache->lock);

	pthread_mutex_lock(&entry->lock);
	if (!entry->opened)
		entry->binary = kind == ELF_FILE   ? open_elf(finder, file)
				: kind == KALLSYMS ? open_listing(file, binary_from_kallsyms)
				: kind == JIT_MAP  ? open_listing(file, binary_from_jit_map)
						   : open_own_vdso();
	entry->opened = true;
	pthread_mutex_unlock(&entry->lock);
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
