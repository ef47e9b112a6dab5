// Decides what each input is, and hands it to its importer.
#include "common/importer.h"

#include "io/files.h"

#include <elf.h>
#include <unistd.h>

#define SYSTEM_SESSIONS "/var/lib/oprofile"

enum { DEEPEST_SEARCH = 8, MOST_SEARCHED = 4096 };

bool import_is_input(const char *argument)
{
	struct stat status;
	if (!strcmp(argument, "-"))
		return true;
	if (stat(argument, &status))
		return false;
	char magic[SELFMAG];
	int fd = file_open_regular(argument, &status, NULL);
	bool is_object =
		fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
	if (fd >= 0)
		close(fd);
	return !is_object;
}

static bool import_text(struct import *import, Stream *stream, GError **error)
{
	if (!stream_decode_text(stream, error))
		return false;
	struct span head = stream_head(stream);
	if (script_recognizes(head))
		return script_import(import, stream, error);
	if (folded_recognizes(head))
		return folded_import(import, stream, error);
	bool found = false;
	// No text holds a NUL, which spares us reading a large file of another kind to its end.
	const char *nul = memchr(head.at, 0, head.size);
	g_autofree char *hint =
		nul ? g_strdup_printf(" (nor text: the byte at offset %td is NUL)", nul - head.at)
		    : NULL;
	if (!nul && !report_import(import, stream, &found, error))
		return false;
	return found ||
	       fail(error,
		    "%s: not a profile of a known format%s. Known are: an OProfile session or "
		    "archive, perf.data, `perf script` text, folded stacks, pprof, and "
		    "opreport text; each may be compressed",
		    stream_name(stream), hint ?: "");
}

static void tell_damage(struct import *import, const Stream *stream)
{
	if (stream_damage(stream))
		import_warn(import, "%s: cut short or damaged (%s); what came before is reported",
			    stream_name(stream), stream_damage(stream));
}

static bool import_stream(struct import *import, Stream *stream, const char *directory,
			  GError **error)
{
	struct span head = stream_head(stream);
	if (stream_is_archive(stream))
		return fail(error, "%s: an archive inside an archive; unpack the outer one first",
			    stream_name(stream));
	bool done = perf_recognizes(head)    ? perf_import(import, stream, directory, error)
		    : pprof_recognizes(head) ? pprof_import(import, stream, error)
					     : import_text(import, stream, error);
	tell_damage(import, stream);
	return done;
}

static bool import_file(struct import *import, const char *path, const char *directory,
			GError **error)
{
	g_autofree char *shown = import_shown_path(import, path);
	g_autoptr(Stream) stream = stream_open(path, shown, error);
	return stream && import_stream(import, stream, directory, error);
}

enum find { FOUND_NOTHING, FOUND_ARCHIVE, FOUND_SAMPLES, FOUND_SESSION, FOUND_PERF };

// The first of these that a directory has tells what it is.
static const struct {
	const char *name;
	bool (*test)(const char *path);
	enum find kind;
	const char *inside; // what to read
} signs[] = {
	{ SYSTEM_SESSIONS "/samples", is_directory, FOUND_ARCHIVE, SYSTEM_SESSIONS "/samples" },
	{ "/samples", is_directory, FOUND_SAMPLES, "/samples" },
	{ "/oprofile_data/samples", is_directory, FOUND_SAMPLES, "/oprofile_data/samples" },
	{ "/current", is_directory, FOUND_SAMPLES, "" },
	{ "/{root}", is_directory, FOUND_SESSION, "" },
	{ "/{kern}", is_directory, FOUND_SESSION, "" },
	{ "/data", is_regular_file, FOUND_PERF, "/data" },
	{ "/perf.data", is_regular_file, FOUND_PERF, "/perf.data" },
};

typedef struct place {
	enum find kind;
	char *directory, *inside;
} Place;

static void place_clear(struct place *place)
{
	g_free(place->directory);
	g_free(place->inside);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static struct place examine(const char *directory)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		g_autofree char *path = path_resolve(directory, signs[i].name);
		if (path && signs[i].test(path))
			return (struct place){ signs[i].kind, g_strdup(directory),
					       path_resolve(directory, signs[i].inside) };
	}
	return (struct place){ 0 };
}

// People pack a profile with the directories above it. Of those that lie equally deep, there
// must be just one.
static bool search(struct import *import, const char *top, struct place *found, GError **error)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(queue, g_strdup(top));
	for (unsigned depth = 0, next = 0; !found->kind && depth <= DEEPEST_SEARCH; depth++) {
		for (unsigned end = queue->len; next < end; next++) {
			const char *directory = queue->pdata[next];
			g_auto(Place) here = examine(directory);
			if (here.kind && found->kind) {
				g_autofree char *one = import_shown_path(import, found->directory);
				g_autofree char *other = import_shown_path(import, directory);
				return fail(error,
					    "both %s and %s hold a profile; name one of them%s",
					    one, other, import->unpacked ? ", once unpacked" : "");
			}
			if (here.kind) {
				*found =
					(struct place){ here.kind, g_steal_pointer(&here.directory),
							g_steal_pointer(&here.inside) };
				continue;
			}
			g_autoptr(GPtrArray) names = directory_names(directory);
			for (unsigned i = 0; i < names->len && queue->len < MOST_SEARCHED; i++) {
				g_autofree char *path =
					g_build_filename(directory, names->pdata[i], NULL);
				if (strcmp(names->pdata[i], "__MACOSX") != 0 &&
				    is_directory(path) &&
				    !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
					g_ptr_array_add(queue, g_steal_pointer(&path));
			}
		}
	}
	return true;
}

// A tar or zip around a single file stands for that file.
static char *only_file(const char *directory)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	directory_walk(directory, "__MACOSX", files);
	return files->len == 1 && is_regular_file(files->pdata[0]) ? g_strdup(files->pdata[0])
								   : NULL;
}

static bool import_directory(struct import *import, const char *path, bool as_archive,
			     GError **error)
{
	g_autofree char *top = path_resolve("", path);
	import->archive = as_archive ? top : NULL;
	g_autofree char *shown = import_shown_path(import, path);
	g_auto(Place) found = { 0 };
	if (top && !search(import, top, &found, error))
		return false;
	// oparchive keeps a session directory of another name at its own path.
	const char *own = import->options->session_dir;
	if (!found.kind && top && own && as_archive) {
		g_autofree char *samples = g_build_filename(own, "samples", NULL);
		found.inside = path_resolve(top, samples);
		found.kind = found.inside ? FOUND_SAMPLES : FOUND_NOTHING;
	}
	switch (found.kind) {
	case FOUND_ARCHIVE:
		return oprofile_import(import, found.inside, found.directory, error);
	case FOUND_SAMPLES:
		return oprofile_import(import, found.inside, as_archive ? top : NULL, error);
	case FOUND_SESSION:
		return oprofile_import_session(import, found.inside, error);
	case FOUND_PERF:
		return import_file(import, found.inside,
				   g_str_has_suffix(found.inside, "/data") ? found.directory : NULL,
				   error);
	case FOUND_NOTHING:
		break;
	}
	g_autofree char *file = import->unpacked ? only_file(path) : NULL;
	return file ? import_file(import, file, NULL, error)
		    : fail(error,
			   "no samples in %s: looked there and below for var/lib/oprofile/samples, "
			   "samples, oprofile_data and perf.data",
			   shown);
}

static bool import_path(struct import *import, const char *path, bool as_archive, GError **error)
{
	if (is_directory(path) && strcmp(path, "-") != 0)
		return import_directory(import, path, as_archive, error);
	g_autoptr(Stream) stream = stream_open(path, NULL, error);
	if (!stream)
		return false;
	if (!stream_is_archive(stream)) {
		g_autofree char *parent = g_path_get_dirname(path);
		g_autofree char *around = as_archive ? path_resolve("", parent) : NULL;
		import->archive = around;
		return import_stream(import, stream, NULL, error);
	}

	progress_set(import->options->progress, "unpacking", 0, 1);
	const char *directory = stream_unpack(stream, error);
	g_autofree char *unpacked = directory ? path_resolve("", directory) : NULL;
	if (!unpacked)
		return false;
	tell_damage(import, stream);
	import->unpacked = unpacked;
	import->packed_name = stream_name(stream);
	bool done = import_directory(import, unpacked, as_archive, error);
	import->unpacked = import->packed_name = NULL;
	return done;
}

static bool import_session_dir(struct import *import, const char *directory, GError **error)
{
	if (is_regular_file(directory))
		return import_path(import, directory, false, error);
	g_autofree char *samples = g_build_filename(directory, "samples", NULL);
	return oprofile_import(import, samples, NULL, error);
}

static bool system_has_samples(void)
{
	g_autoptr(GPtrArray) sessions = directory_names(SYSTEM_SESSIONS "/samples");
	for (unsigned i = 0; i < sessions->len; i++) {
		g_autofree char *path =
			g_build_filename(SYSTEM_SESSIONS "/samples", sessions->pdata[i], NULL);
		g_auto(Place) here = examine(path);
		if (here.kind == FOUND_SESSION)
			return true;
	}
	return false;
}

static bool import_default(struct import *import, GError **error)
{
	if (is_directory("oprofile_data"))
		return import_session_dir(import, "oprofile_data", error);
	// A session given as a path needs no session directory.
	if (system_has_samples() || spec_has(import->spec, TAG_SESSION))
		return import_session_dir(import, SYSTEM_SESSIONS, error);
	if (g_file_test("perf.data", G_FILE_TEST_EXISTS))
		return import_path(import, "perf.data", false, error);
	const GPtrArray *images = import->spec->values[TAG_BARE_IMAGE];
	g_autofree char *hint =
		images->len
			? g_strdup_printf("; \"%s\" was taken for an image, as it names no profile",
					  (char *)images->pdata[0])
			: NULL;
	return fail(error,
		    "no samples: looked in ./oprofile_data, " SYSTEM_SESSIONS " and ./perf.data%s",
		    hint ?: "; name an input, or see --help");
}

static void begin_input(struct import *import)
{
	interner_free(import->ordinals);
	import->ordinals = interner_new(sizeof(uint32_t));
	import->profile->inputs[import->side]++;
}

static bool import_all(struct import *import, GError **error)
{
	const GPtrArray *archives = import->spec->values[TAG_ARCHIVE];
	const GPtrArray *inputs = import->spec->values[TAG_INPUT];
	for (unsigned i = 0; i < archives->len + inputs->len; i++) {
		bool is_archive = i < archives->len;
		const char *path =
			is_archive ? archives->pdata[i] : inputs->pdata[i - archives->len];
		begin_input(import);
		bool done = import_path(import, path, is_archive, error);
		import->archive = NULL;
		if (!done)
			return false;
	}
	if (archives->len || inputs->len)
		return true;
	begin_input(import);
	const char *session_dir = import->options->session_dir;
	return session_dir ? import_session_dir(import, session_dir, error)
			   : import_default(import, error);
}

static bool explain_empty(const struct import *import, GError **error)
{
	const Spec *spec = import->spec;
	g_autoptr(GString) names = g_string_new(NULL);
	static const enum tag sources[] = { TAG_ARCHIVE, TAG_INPUT };
	for (size_t s = 0; s < G_N_ELEMENTS(sources); s++) {
		for (unsigned i = 0; i < spec->values[sources[s]]->len && i < 4; i++)
			g_string_append_printf(names, " %s",
					       (char *)spec->values[sources[s]]->pdata[i]);
	}
	if (import->deselected->len)
		return fail(error, "no samples match the event tags; the events are:%s",
			    import->deselected->str);
	if (spec_has(spec, TAG_BARE_IMAGE))
		return fail(error,
			    "no samples match the profile specification; \"%s\" was taken for "
			    "an image, as it names no profile",
			    (char *)spec->values[TAG_BARE_IMAGE]->pdata[0]);
	for (enum tag tag = TAG_IMAGE; tag <= TAG_TIME; tag++) {
		if (spec_has(spec, tag) || spec->exclude_dependent)
			return fail(error, "no samples match the profile specification");
	}
	return fail(error, "no samples in%s", names->len ? names->str : " the profile");
}

bool import_side(Profile *profile, enum side side, const Spec *spec,
		 const struct import_options *options, GPtrArray *notices, GError **error)
{
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(Interner) verdicts = interner_new(1);
	g_autoptr(GString) deselected = g_string_new(NULL);
	struct import import = { .profile = profile,
				 .side = side,
				 .spec = spec,
				 .options = options,
				 .notices = notices,
				 .binaries = binaries,
				 .verdicts = verdicts,
				 .deselected = deselected };
	uint32_t before = profile->records->count;
	bool done = import_all(&import, error);
	interner_free(import.ordinals);
	if (side == SIDE_MAIN)
		profile->main_symbols = profile->symbols->count;
	return done && (profile->records->count > before || explain_empty(&import, error));
}
