#include "symbols/source_files.h"

#include "io/files.h"

#include <unistd.h>

// Returns the real path if a source could be read there. No source is empty, while the files of
// /proc, which hold secrets, claim to be.
static char *readable_at(const char *root, const char *path)
{
	g_autofree char *file = path_resolve(root, path);
	struct stat status;
	bool usable = file && !stat(file, &status) && S_ISREG(status.st_mode) && status.st_size &&
		      !access(file, R_OK);
	return usable ? g_steal_pointer(&file) : NULL;
}

// Returns what follows the directory in the name, or NULL if the name is not below it.
static const char *after_directory(const char *name, const char *directory)
{
	size_t size = strlen(directory);
	while (size && directory[size - 1] == '/')
		size--;
	return !strncmp(name, directory, size) && name[size] == '/' ? name + size : NULL;
}

// A base directory is usually another machine's, but opannotate also takes a path that leads to it.
static const char *without_base(const char *name, const GPtrArray *base_dirs)
{
	for (unsigned i = 0; base_dirs && i < base_dirs->len; i++) {
		g_autofree char *real = path_resolve("", base_dirs->pdata[i]);
		const char *rest = after_directory(name, base_dirs->pdata[i]);
		if (rest || (real && (rest = after_directory(name, real))))
			return rest;
	}
	return name;
}

static char *in_search_dirs(const char *name, const struct source_places *places, bool confined)
{
	const char *rest = without_base(name, places->base_dirs);
	// This spelling has no ".." that could lead out of a search directory.
	g_autofree char *inward = g_canonicalize_filename(rest, "/");
	char *file = NULL;
	for (unsigned i = 0; !file && places->search_dirs && i < places->search_dirs->len; i++) {
		g_autofree char *as_named =
			g_build_filename(places->search_dirs->pdata[i], rest, NULL);
		g_autofree char *within =
			g_build_filename(places->search_dirs->pdata[i], inward, NULL);
		file = (confined ? NULL : readable_at("", as_named)) ?: readable_at("", within);
	}
	return file;
}

static char *find_locally(Binary *binary, const char *name, const struct source_places *places)
{
	bool has_file = binary && binary_file(binary);
	const char *named_root = has_file ? binary_root(binary) : places ? places->root : NULL;
	g_autofree char *real_root =
		named_root && *named_root ? path_resolve("", named_root) : NULL;
	if (named_root && *named_root && !real_root)
		return NULL;
	const char *root = real_root && strcmp(real_root, "/") != 0 ? real_root : "";
	// An archive has no need of the build directory in a name such as /build/../src/main.c.
	g_autofree char *direct = g_canonicalize_filename(name, "/");
	return (places ? in_search_dirs(name, places, *root) : NULL)
		       ?: readable_at(root, name)
		       ?: (*root || *name == '/' ? readable_at(root, direct) : NULL);
}

static char *fetch(Binary *binary, const char *name)
{
	return binary ? binary_fetch_source(binary, name) : NULL;
}

char *source_file_find(Binary *binary, const char *name, const struct source_places *places)
{
	return find_locally(binary, name, places) ?: fetch(binary, name);
}

char *printable_line(struct span line)
{
	GString *text = g_string_sized_new(line.size);
	for (;;) {
		const char *tab = span_find(line, "\t");
		struct span piece = span_between(line.at, tab ?: span_end(line));
		g_autofree char *escaped = span_escape_unprintable(piece);
		g_string_append_len(text, escaped ?: piece.at, escaped ? -1 : (gssize)piece.size);
		if (!tab)
			return g_string_free(text, false);
		g_string_append_c(text, '\t');
		line = span_skip(line, piece.size + 1);
	}
}

static bool has_checksum(struct span text, const uint8_t wanted[MD5_SIZE])
{
	g_autofree char *expected = hex_digits(wanted, MD5_SIZE);
	g_autofree char *actual =
		g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text.at, text.size);
	return !strcmp(expected, actual);
}

static enum source_doubt doubt_about(Binary *binary, const char *name, const char *found,
				     struct span text)
{
	uint8_t checksum[MD5_SIZE];
	struct stat status;
	if (binary_source_checksum(binary, name, checksum))
		return has_checksum(text, checksum) ? SOURCE_TRUSTED : SOURCE_DIFFERS;
	return binary_file(binary) && !stat(found, &status) &&
			       status.st_mtime > binary_status(binary)->st_mtime
		       ? SOURCE_NEWER
		       : SOURCE_TRUSTED;
}

// Takes over `found`, which may be NULL. Without a binary nothing is doubted.
static SourceFile *read_source(Binary *binary, const char *name, char *found)
{
	g_autofree char *path = found;
	g_autoptr(GBytes) bytes = path ? file_read(path, NULL) : NULL;
	if (!bytes)
		return NULL;
	struct span text = span_of_bytes(bytes);
	SourceFile *file = g_new(SourceFile, 1);
	file->doubt = binary ? doubt_about(binary, name, path, text) : SOURCE_TRUSTED;
	file->found = g_steal_pointer(&path);
	file->lines = g_ptr_array_new_with_free_func(g_free);
	span_take(&text, "\xef\xbb\xbf");
	for (struct span line; span_take_line(&text, &line);)
		g_ptr_array_add(file->lines, printable_line(line));
	return file;
}

SourceFile *source_file_open(Binary *binary, const char *name, const struct source_places *places)
{
	g_autoptr(SourceFile) local = read_source(binary, name, find_locally(binary, name, places));
	if (local && local->doubt == SOURCE_TRUSTED)
		return g_steal_pointer(&local);
	// A server's copy belongs to this very build, whatever the time of its download.
	return read_source(NULL, name, fetch(binary, name)) ?: g_steal_pointer(&local);
}

void source_file_free(SourceFile *file)
{
	g_free(file->found);
	g_ptr_array_unref(file->lines);
	g_free(file);
}

const char *source_doubt_text(enum source_doubt doubt)
{
	return doubt == SOURCE_NEWER     ? "newer than its image"
	       : doubt == SOURCE_DIFFERS ? "checksum differs from the one in its image"
					 : NULL;
}
