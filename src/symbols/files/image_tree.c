#include "image_tree.h"

#include "elf_file.h"
#include "io/files.h"
#include "io/unpack.h"

// No linker's build-id is shorter by default, and recordings keep at least this much of any.
enum { SHORTEST_ID = 16 };

struct ImageTree {
	char *root;
	char *directory; // or the ELF file that is all of the tree
	char *packed;    // the tar or zip that was unpacked, or NULL

	pthread_mutex_t lock;
	GStringChunk *strings;
	GHashTable *files;    // a key -> GPtrArray of paths; NULL until the walk
	GPtrArray *anonymous; // the files whose build-ids have not been read yet
};

static char *unpack(const char *file, GError **error)
{
	g_autoptr(Stream) stream = stream_open(file, NULL, error);
	if (!stream)
		return NULL;
	if (!stream_is_archive(stream))
		return fail_null(error, "%s is not a directory, nor an ELF, tar or zip file", file);
	const char *directory = stream_unpack(stream, error);
	if (directory && stream_damage(stream))
		return fail_null(error, "%s: %s", file, stream_damage(stream));
	return directory ? path_resolve("", directory) ?: g_strdup(directory) : NULL;
}

ImageTree *image_tree_new(const char *root, const char *path, GError **error)
{
	bool is_packed = !is_directory(path) && !is_elf_file(path);
	char *directory = is_packed ? unpack(path, error) : g_strdup(path);
	if (!directory)
		return NULL;
	ImageTree *tree = g_new(ImageTree, 1);
	*tree = (ImageTree){ .root = g_strdup(is_packed ? directory : root),
			     .directory = directory,
			     .packed = is_packed ? g_strdup(path) : NULL,
			     .lock = PTHREAD_MUTEX_INITIALIZER,
			     .strings = g_string_chunk_new(4096),
			     .anonymous = g_ptr_array_new() };
	return tree;
}

void image_tree_free(ImageTree *tree)
{
	g_clear_pointer(&tree->files, g_hash_table_unref);
	g_ptr_array_unref(tree->anonymous);
	g_string_chunk_free(tree->strings);
	g_free(tree->root);
	g_free(tree->directory);
	g_free(tree->packed);
	g_free(tree);
}

// A base name is its own key. The other keys hold a slash, so that they equal no base name.
static char *module_key(const char *file_name)
{
	return g_strdelimit(g_strconcat("module/", file_name, NULL), "-,", '_');
}

// Recordings pad short ids with zeros and cut long ones, so only the start of an id is compared.
static char *build_id_key(const char *build_id, bool kallsyms)
{
	g_autofree char *padded = g_strdup_printf("%s%0*d", build_id, SHORTEST_ID, 0);
	return g_strdup_printf("%s/%.*s", kallsyms ? "kallsyms" : "elf", SHORTEST_ID, padded);
}

// Takes over the key.
static void add_file(ImageTree *tree, char *key, const char *file)
{
	GPtrArray *files = g_hash_table_lookup(tree->files, key);
	if (files)
		g_free(key);
	else
		g_hash_table_insert(tree->files, key, files = g_ptr_array_new());
	g_ptr_array_add(files, (void *)file);
}

// Returns the build-id with which a path ends, whole or as "ab/cdef", or NULL. The caller frees it.
// What comes before the id is left in *path.
static char *take_build_id(struct span *path)
{
	const char *end = span_end(*path), *start = end;
	while (start > path->at && g_ascii_isxdigit(start[-1]))
		start--;
	struct span before = span_between(path->at, start), id = span_between(start, end);
	if (!span_ends(before, "/"))
		return NULL;
	bool is_split = before.size >= strlen("/ab/") && start[-4] == '/' &&
			g_ascii_isxdigit(start[-3]) && g_ascii_isxdigit(start[-2]);
	size_t split_off = is_split ? 2 : 0;
	if (id.size + split_off < SHORTEST_ID)
		return NULL;
	path->size = before.size - strlen(is_split ? "/ab/" : "/");
	return g_strdup_printf("%.*s%.*s", (int)split_off, start - (is_split ? 3 : 0),
			       SPAN_ARG(id));
}

// Debug trees have .build-id/ab/cdef.debug, perf's cache has IMAGE/abcdef/elf, and debuginfod's has
// abcdef/debuginfo. Such trees can be huge, so their files are known by their paths alone.
static bool add_by_stated_id(ImageTree *tree, const char *path, const char *file)
{
	static const char *const endings[] = { ".debug",     "/elf",        "/debug",    "/vdso",
					       "/debuginfo", "/executable", "/kallsyms", NULL };
	struct span rest = span_of(path);
	const char *const *ending = endings;
	while (*ending && !span_ends(rest, *ending))
		ending++;
	if (!*ending)
		return false;
	rest.size -= strlen(*ending);
	g_autofree char *id = take_build_id(&rest);
	if (!id)
		return false;
	add_file(tree, build_id_key(id, !strcmp(*ending, "/kallsyms")), file);
	g_autofree char *image = span_dup(rest);
	if (!strcmp(*ending, "/elf"))
		add_file(tree, g_strdup(base_name(image)), file);
	return true;
}

static void walk(ImageTree *tree)
{
	tree->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					    (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	if (is_directory(tree->directory)) {
		directory_walk(tree->directory, NULL, paths);
	} else {
		g_ptr_array_add(paths, g_strdup(tree->directory));
		add_file(tree, g_strdup(NAMED_ALONE), tree->directory);
	}
	for (unsigned i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i], *name = base_name(path);
		bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
		g_autofree char *target =
			is_link ? path_resolve(tree->root, path + strlen(tree->root)) : NULL;
		if (is_link && !(target && is_regular_file(target)))
			continue;
		const char *file = g_string_chunk_insert(tree->strings, target ?: path);
		add_file(tree, g_strdup(name), file);
		if (g_str_has_suffix(name, ".ko"))
			add_file(tree, module_key(name), file);
		if (!add_by_stated_id(tree, path, file))
			g_ptr_array_add(tree->anonymous, (void *)file);
	}
}

static void read_build_ids(ImageTree *tree)
{
	for_each_pointer(const char, path, tree->anonymous) {
		g_autofree char *build_id = elf_build_id_of(path);
		if (build_id)
			add_file(tree, build_id_key(build_id, false), path);
	}
	g_ptr_array_set_size(tree->anonymous, 0);
}

static void find(ImageTree *tree, const char *key, bool by_contents, GPtrArray *files)
{
	hold_lock(&tree->lock);
	if (!tree->files)
		walk(tree);
	if (by_contents)
		read_build_ids(tree);
	const GPtrArray *found = g_hash_table_lookup(tree->files, key);
	for (unsigned i = 0; found && i < found->len; i++) {
		if (!g_ptr_array_find_with_equal_func(files, found->pdata[i], g_str_equal, NULL))
			g_ptr_array_add(files, found->pdata[i]);
	}
}

void image_tree_by_name(ImageTree *tree, const char *name, GPtrArray *files)
{
	find(tree, name, false, files);
}

void image_tree_by_module(ImageTree *tree, const char *name, GPtrArray *files)
{
	g_autofree char *file_name = g_strconcat(name, ".ko", NULL);
	g_autofree char *key = module_key(file_name);
	find(tree, key, false, files);
}

void image_tree_by_build_id(ImageTree *tree, const char *build_id, bool kallsyms, GPtrArray *files)
{
	g_autofree char *key = build_id_key(build_id, kallsyms);
	find(tree, key, !kallsyms, files);
}

char *image_tree_shown_path(const ImageTree *tree, const char *file)
{
	struct span rest = span_of(file);
	return tree->packed && span_take(&rest, tree->directory) && span_starts(rest, "/")
		       ? g_strconcat(tree->packed, rest.at, NULL)
		       : NULL;
}
