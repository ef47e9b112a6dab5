#include "symbols/source_files.h"

#include "io/files.h"
#include "io/scratch.h"
#include "source_code.h"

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

static const char *root_for(const Binary *binary, const struct source_places *places)
{
	return (binary && binary_file(binary) ? binary_root(binary) : NULL) ?: places->root;
}

static char *find_locally(Binary *binary, const char *name, const struct source_places *places)
{
	const char *named_root = root_for(binary, places);
	g_autofree char *real_root =
		named_root && *named_root ? path_resolve("", named_root) : NULL;
	if (named_root && *named_root && !real_root)
		return NULL;
	const char *root = real_root && strcmp(real_root, "/") != 0 ? real_root : "";
	// An archive has no need of the build directory in a name such as /build/../src/main.c.
	g_autofree char *direct = g_canonicalize_filename(name, "/");
	return in_search_dirs(name, places, *root)
		       ?: readable_at(root, name)
		       ?: (*root || *name == '/' ? readable_at(root, direct) : NULL);
}

static char *fetch(Binary *binary, const char *name)
{
	return binary ? binary_fetch_source(binary, name) : NULL;
}

// A file inside an archive goes by its own name, as the archive may have been unpacked anywhere.
char *source_file_path(Binary *binary, const char *name, const struct source_places *places)
{
	g_autofree char *found = find_locally(binary, name, places) ?: fetch(binary, name);
	const char *root = root_for(binary, places);
	bool is_inside = found && root && is_below(found, root);
	return g_canonicalize_filename(found && !is_inside ? found : name, "/");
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

// The user vouches for the files below a search directory, other than hidden ones. "/" only says
// that the sources are on this machine.
static bool is_in_search_dir(const char *file, const GPtrArray *search_dirs)
{
	for (unsigned i = 0; search_dirs && i < search_dirs->len; i++) {
		g_autofree char *directory = path_resolve("", search_dirs->pdata[i]);
		const char *rest = directory && strcmp(directory, "/") != 0
					   ? after_directory(file, directory)
					   : NULL;
		if (rest && !strstr(rest, "/."))
			return true;
	}
	return false;
}

// `file` is a real path, so the name of a link counts for nothing. What was unpacked from an input
// gives nothing away.
static bool may_show(const char *file, struct span text, const struct source_places *places)
{
	return is_source_code(file, text) || scratch_holds(file) ||
	       is_in_search_dir(file, places->search_dirs);
}

static SourceFile *source_file_new(const char *found, struct span text, enum source_doubt doubt)
{
	SourceFile *file = g_new(SourceFile, 1);
	*file = (SourceFile){ g_strdup(found), g_ptr_array_new_with_free_func(g_free), doubt };
	span_take(&text, "\xef\xbb\xbf");
	for (struct span line; span_take_line(&text, &line);)
		g_ptr_array_add(file->lines, printable_line(line));
	return file;
}

static SourceFile *read_local(Binary *binary, const char *name, const struct source_places *places,
			      bool *is_withheld)
{
	g_autofree char *path = find_locally(binary, name, places);
	g_autoptr(GBytes) bytes = path ? file_read(path, NULL) : NULL;
	if (!bytes)
		return NULL;
	struct span text = span_of_bytes(bytes);
	*is_withheld = !may_show(path, text, places);
	if (*is_withheld)
		return NULL;
	return source_file_new(path, text,
			       binary ? doubt_about(binary, name, path, text) : SOURCE_TRUSTED);
}

SourceFile *source_file_open(Binary *binary, const char *name, const struct source_places *places,
			     bool *is_withheld)
{
	*is_withheld = false;
	g_autoptr(SourceFile) local = read_local(binary, name, places, is_withheld);
	if (local && local->doubt == SOURCE_TRUSTED)
		return g_steal_pointer(&local);
	g_autofree char *path = fetch(binary, name);
	g_autoptr(GBytes) bytes = path ? file_read(path, NULL) : NULL;
	if (!bytes)
		return g_steal_pointer(&local);
	*is_withheld = false;
	// A server's copy belongs to this very build, whatever the time of its download.
	return source_file_new(path, span_of_bytes(bytes), SOURCE_TRUSTED);
}

void source_file_free(SourceFile *file)
{
	g_free(file->found);
	g_ptr_array_unref(file->lines);
	g_free(file);
}

const char *source_doubt_text(enum source_doubt doubt)
{
	if (doubt == SOURCE_NEWER)
		return "newer than its image";
	return doubt == SOURCE_DIFFERS ? "checksum differs from the one in its image" : NULL;
}
