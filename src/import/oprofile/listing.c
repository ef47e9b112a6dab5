#include "listing.h"

#include "io/files.h"

#include <errno.h>

enum { MOST_NAMED = 10 };

// A link in an archive must not lead out of it. NULL if it leads nowhere.
static char *session_path(const char *samples, const char *archive, const char *name)
{
	g_autofree char *path = *name == '.' || *name == '/'
					? g_strdup(name)
					: g_build_filename(samples, name, NULL);
	if (!archive || !g_str_has_prefix(path, archive))
		return g_steal_pointer(&path);
	char *inside = path_resolve(archive, path + strlen(archive));
	return inside || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? inside
								   : g_steal_pointer(&path);
}

GPtrArray *sessions_choose(const Spec *spec, const char *samples, const char *archive,
			   GError **error)
{
	GPtrArray *named = spec->values[TAG_SESSION], *excluded = spec->values[TAG_SESSION_EXCLUDE];
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < MAX(named->len, 1); i++) {
		const char *name = named->len ? named->pdata[i] : "current";
		g_autofree char *path = session_path(samples, archive, name);
		if (path && !g_ptr_array_find_with_equal_func(excluded, name, g_str_equal, NULL) &&
		    !g_ptr_array_find_with_equal_func(sessions, path, g_str_equal, NULL))
			g_ptr_array_add(sessions, g_steal_pointer(&path));
	}
	if (sessions->len)
		return g_steal_pointer(&sessions);
	return fail_null(error, "no session is left to read in %s", samples);
}

void listing_skip(Listing *listing, const char *path, const char *defect)
{
	g_autofree char *shown = import_shown_path(listing->import, path);
	if (listing->skipped++ < MOST_NAMED || listing->import->options->verbose)
		import_warn(listing->import, "skipped %s, which %s", shown, defect);
}

void listing_tell_skipped(const Listing *listing)
{
	if (listing->skipped > MOST_NAMED && !listing->import->options->verbose)
		import_warn(listing->import, "skipped %u more files (--verbose=all lists them)",
			    listing->skipped - MOST_NAMED);
}

static void skip_directory(void *listing, const char *directory, int cause)
{
	g_autofree char *defect = g_strdup_printf(
		"cannot be read: %s; any samples in it are missing", g_strerror(cause));
	listing_skip(listing, directory, defect);
	import_lose(((const Listing *)listing)->import, DAMAGED);
}

static bool takes_file(Listing *listing, const char *session, struct listed_file *file)
{
	struct import *import = listing->import;
	const struct sample_name *name = &file->name;
	g_autofree char *event_name = span_dup(name->event);
	struct event event = { .name = event_name,
			       .unit_mask = (uint32_t)name->unit_mask,
			       .period = name->count };
	struct thread thread = sample_name_thread(name);
	if (!import_takes_event(import, &event) || !import_sifts_thread(import, &thread))
		return false;
	file->app = session_image(listing->images, session, name, &name->app, &file->base);
	file->image = session_image(listing->images, session, name, &name->image, &file->base);
	if (name->has_arcs)
		file->callee = session_image(listing->images, session, name, &name->callee,
					     &file->callee_base);
	thread.command = base_name(file->app->module.path);
	return import_sifts_thread(import, &thread) &&
	       session_images_selected(listing->images, file->app, file->image) &&
	       !(file->callee && file->callee != file->app && import->spec->exclude_dependent);
}

static struct header_layout stated_layout(const char *session)
{
	g_autofree char *path = g_build_filename(session, "..", "..", "abi", NULL);
	g_autoptr(GBytes) abi =
		g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : file_read(path, NULL);
	return header_layout_parse(abi ? span_of_bytes(abi) : span_of(""));
}

// Every file that may hold samples. A link might lead out of the session, and is not followed.
static GPtrArray *find_files(Listing *listing, const char *session)
{
	static const char *const tops[] = { "/{kern}", "/{root}" };
	const char *skipped = listing->import->options->needs.calls ? NULL : "{cg}";
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(tops); i++) {
		g_autofree char *top = g_strconcat(session, tops[i], NULL);
		struct stat status;
		if (lstat(top, &status) && !means_absent(errno)) {
			skip_directory(listing, session, errno);
			break;
		}
		if (g_file_test(top, G_FILE_TEST_IS_SYMLINK))
			listing_skip(listing, top, "is a link, and might lead out of the session");
		else
			directory_walk_checked(top, skipped, paths, skip_directory, listing);
	}
	return paths;
}

static void list_recordings(Listing *listing, const char *session, unsigned index)
{
	g_autofree char *top = path_resolve(session, RECORDINGS);
	int cause = top ? 0 : errno;
	g_autoptr(GPtrArray) names = top ? directory_names_checked(top, &cause) : g_ptr_array_new();
	// If all of the session is out of reach, that has been told.
	if (top && cause)
		skip_directory(listing, top, cause);
	for_each_pointer(const char, name, names) {
		struct listed_recording recording = { path_resolve(top, name), index, NULL };
		if (recording.directory && *name != '.' && is_directory(recording.directory))
			g_array_append_val(listing->recordings, recording);
		else
			g_free(recording.directory);
	}
}

static void list_session(Listing *listing, const char *directory, unsigned index)
{
	g_autofree char *session = path_resolve("", directory);
	if (!session) {
		if (!means_absent(errno))
			skip_directory(listing, directory, errno);
		return;
	}
	list_recordings(listing, session, index);
	g_autoptr(GPtrArray) paths = find_files(listing, session);
	if (paths->len)
		warn_of_losses(listing->import, session);
	struct header_layout stated = stated_layout(session);
	for (unsigned i = 0; i < paths->len; i++) {
		struct listed_file file = { .path = paths->pdata[i],
					    .session = index,
					    .stated = stated };
		if (g_str_has_suffix(file.path, ".jo"))
			continue;
		if (!sample_name_parse(file.path + strlen(session), &file.name)) {
			listing_skip(listing, file.path, "is not named as a sample file");
			continue;
		}
		listing->found++;
		if (takes_file(listing, session, &file)) {
			g_array_append_val(listing->files, file);
			paths->pdata[i] = NULL;
		}
	}
}

Listing *listing_new(struct import *import, const GPtrArray *sessions, const char *archive,
		     GError **error)
{
	SessionImages *images = session_images_new(import, archive, error);
	if (!images)
		return NULL;
	Listing *listing = g_new(Listing, 1);
	*listing = (Listing){ .import = import,
			      .images = images,
			      .files = array_of(struct listed_file),
			      .recordings = array_of(struct listed_recording),
			      .places = g_string_new(NULL) };
	for (unsigned i = 0; i < sessions->len; i++) {
		g_autofree char *shown = import_shown_path(import, sessions->pdata[i]);
		unsigned before = listing->found + listing->recordings->len;
		list_session(listing, sessions->pdata[i], i);
		if (listing->found + listing->recordings->len == before && sessions->len > 1)
			import_warn(import, "no sample files in %s", shown);
		g_string_append_printf(listing->places, "%s%s", i ? ", " : "", shown);
	}
	listing_keep(listing, sessions);
	return listing;
}

void listing_free(Listing *listing)
{
	for_each_in(struct listed_file, file, listing->files)
		g_free(file->path);
	g_array_unref(listing->files);
	for_each_in(struct listed_recording, recording, listing->recordings) {
		g_free(recording->directory);
		g_free(recording->place);
	}
	g_array_unref(listing->recordings);
	g_string_free(listing->places, true);
	session_images_free(listing->images);
	g_free(listing);
}
