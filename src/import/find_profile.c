#include "find_profile.h"

#include "import/operf.h"
#include "io/files.h"
#include "io/scratch.h"

#include <errno.h>
#include <unistd.h>

// macOS adds this directory to the zip files that it makes.
#define MACOS_EXTRAS "__MACOSX"

enum { DEEPEST_SEARCH = 8, MOST_SEARCHED = 4096 };

// The first of these that a directory has tells what it is.
static const struct sign {
	const char *name;
	bool (*test)(const char *path);
	enum place_kind kind;
	const char *contents;
} signs[] = {
	{ MANIFEST, is_regular_file, PLACE_MANIFEST, MANIFEST },
	{ SYSTEM_SESSIONS "/samples", is_directory, PLACE_ARCHIVE, SYSTEM_SESSIONS "/samples" },
	{ "/samples", is_directory, PLACE_SAMPLES, "/samples" },
	{ "/oprofile_data/samples", is_directory, PLACE_SAMPLES, "/oprofile_data/samples" },
	{ "/current", is_directory, PLACE_SAMPLES, "" },
	{ "/{root}", is_directory, PLACE_SESSION, "" },
	{ "/{kern}", is_directory, PLACE_SESSION, "" },
	{ "/" RECORDINGS, is_directory, PLACE_SESSION, "" },
	{ "/data", is_regular_file, PLACE_PERF_DIRECTORY, "/data" },
	{ "/perf.data", is_regular_file, PLACE_FILE, "/perf.data" },
};

void place_clear(Place *place)
{
	g_free(place->directory);
	g_free(place->contents);
}

// The sign that a directory has, or NULL. If a sign could not be looked for, *cause says why.
static const struct sign *examine(const char *directory, int *cause)
{
	for (const struct sign *sign = signs; sign < signs + G_N_ELEMENTS(signs); sign++) {
		g_autofree char *path = path_resolve(directory, sign->name);
		if (!path && !means_absent(errno))
			*cause = errno;
		// One of our archives may be called "samples" or "current" too.
		g_autofree char *manifest = path ? path_resolve(path, MANIFEST) : NULL;
		if (path && sign->test(path) && !manifest)
			return sign;
	}
	return NULL;
}

static void warn_unsearched(struct import *import, const char *directory, int cause)
{
	g_autofree char *shown = import_shown_path(import, directory);
	import_warn(import, "could not search all of %s for a profile: %s", shown,
		    g_strerror(cause));
}

static void queue_subdirectories(struct import *import, const char *directory, int cause,
				 GPtrArray *queue)
{
	int unlisted;
	g_autoptr(GPtrArray) names = directory_names_checked(directory, &unlisted);
	if (cause || unlisted)
		warn_unsearched(import, directory, cause ?: unlisted);
	for (unsigned i = 0; i < names->len && queue->len < MOST_SEARCHED; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
		if (strcmp(names->pdata[i], MACOS_EXTRAS) != 0 && is_directory(path) &&
		    !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			g_ptr_array_add(queue, g_steal_pointer(&path));
	}
}

static bool refuse_two(const struct import *import, const char *one, const char *other,
		       GError **error)
{
	g_autofree char *first = import_shown_path(import, one);
	g_autofree char *second = import_shown_path(import, other);
	return fail(error, "both %s and %s hold a profile; name one of them%s", first, second,
		    import->unpacked ? ", once unpacked" : "");
}

// People pack a profile with the directories above it, so this goes down a level at a time.
static bool search(struct import *import, const char *top, Place *found, GError **error)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(queue, g_strdup(top));
	for (unsigned depth = 0, next = 0; !found->kind && depth <= DEEPEST_SEARCH; depth++) {
		for (unsigned end = queue->len; next < end; next++) {
			const char *directory = queue->pdata[next];
			int cause = 0;
			const struct sign *sign = examine(directory, &cause);
			if (!sign) {
				queue_subdirectories(import, directory, cause, queue);
				continue;
			}
			if (found->kind)
				return refuse_two(import, found->directory, directory, error);
			if (cause)
				warn_unsearched(import, directory, cause);
			*found = (Place){ sign->kind, g_strdup(directory),
					  path_resolve(directory, sign->contents) };
		}
	}
	return true;
}

// oparchive keeps a session directory of another name at its own path.
static bool find_archived_session_dir(const struct import *import, Place *found)
{
	if (!import->archive || !import->options->session_dir)
		return false;
	g_autofree char *samples = g_build_filename(import->options->session_dir, "samples", NULL);
	found->contents = path_resolve(import->archive, samples);
	found->kind = found->contents ? PLACE_SAMPLES : PLACE_NONE;
	return found->contents;
}

// A tar or zip around a single file stands for that file.
static bool find_only_file(const char *directory, Place *found)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	directory_walk(directory, MACOS_EXTRAS, files);
	if (files->len != 1 || !is_regular_file(files->pdata[0]))
		return false;
	*found = (Place){ .kind = PLACE_FILE, .contents = g_strdup(files->pdata[0]) };
	return true;
}

bool place_find(struct import *import, const char *directory, Place *found, GError **error)
{
	g_autofree char *top = path_resolve("", directory);
	if (top && !search(import, top, found, error))
		return false;
	g_autofree char *shown = import_shown_path(import, directory);
	return found->kind || find_archived_session_dir(import, found) ||
	       (import->unpacked && find_only_file(directory, found)) ||
	       fail(error,
		    "no samples in %s: looked there and below for var/lib/oprofile/samples, "
		    "samples, oprofile_data and perf.data",
		    shown);
}

char *place_unwrap(const char *unpacked)
{
	g_autoptr(GPtrArray) names = directory_names(unpacked);
	unsigned extras;
	if (g_ptr_array_find_with_equal_func(names, MACOS_EXTRAS, g_str_equal, &extras))
		g_ptr_array_remove_index(names, extras);
	g_autofree char *inner = names->len == 1 ? path_resolve(unpacked, names->pdata[0]) : NULL;
	if (!inner || !is_directory(inner))
		return g_strdup(unpacked);
	// That directory may be no wrapper, but the start of the images' paths, as "home" would be.
	// With a link to itself it serves as both.
	g_autofree char *itself = g_build_filename(inner, names->pdata[0], NULL);
	scratch_lock();
	int refused = symlink(".", itself); // whatever has that name stays
	(void)refused;
	scratch_unlock();
	return g_steal_pointer(&inner);
}

GPtrArray *place_read_manifest(const struct import *import, const Place *place, GError **error)
{
	g_autoptr(GBytes) text = file_read(place->contents, error);
	GPtrArray *inputs = text ? manifest_parse(span_of_bytes(text), error) : NULL;
	g_autofree char *shown = import_shown_path(import, place->contents);
	if (text && !inputs)
		g_prefix_error(error, "%s: ", shown);
	return inputs;
}

char *place_find_archived(const struct import *import, const Place *archive,
			  const struct archived_input *input, Place *found, GError **error)
{
	const char *place = input->profile ?: SYSTEM_SESSIONS "/samples";
	g_autofree char *root = path_resolve(archive->directory, input->root);
	g_autofree char *path = root ? path_resolve(root, place) : NULL;
	if (path && !input->profile)
		*found = (Place){ PLACE_ARCHIVE, g_strdup(root), g_strdup(path) };
	else if (path && is_directory(path))
		*found =
			(Place){ PLACE_PERF_DIRECTORY, g_strdup(path), path_resolve(path, "data") };
	else if (path)
		*found = (Place){ PLACE_FILE, NULL, g_strdup(path) };
	if (found->contents && (!input->profile || is_regular_file(found->contents)))
		return g_steal_pointer(&root);
	g_autofree char *shown = import_shown_path(import, archive->directory);
	g_autofree char *lacking = g_build_filename(input->root, place, NULL);
	return fail_null(error, "%s: the archive is incomplete, as it lacks %s", shown, lacking);
}

// What cannot be read is taken to have samples, so that reading it tells the user why.
bool place_has_samples(const char *samples)
{
	int cause;
	g_autoptr(GPtrArray) sessions = directory_names_checked(samples, &cause);
	for (unsigned i = 0; i < sessions->len; i++) {
		g_autofree char *path = g_build_filename(samples, sessions->pdata[i], NULL);
		const struct sign *sign = examine(path, &cause);
		if (sign && sign->kind == PLACE_SESSION)
			return true;
	}
	return cause && !means_absent(cause);
}
