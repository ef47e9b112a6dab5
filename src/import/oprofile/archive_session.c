// Puts the files of a listing into an archive, in the places where oparchive puts them.
#include "../common/archive_files.h"
#include "listing.h"

#include "io/files.h"

// A link in a session might lead to any file of this host.
static void keep_unless_link(struct import *import, const char *file, const char *place,
			     enum content_kind kind)
{
	if (!g_file_test(file, G_FILE_TEST_IS_SYMLINK))
		keep_file(import, file, place, kind);
}

// Keeps a file from somewhere below `session` at the same spot below `place`.
static void keep_below(struct import *import, const char *session, const char *place,
		       const char *file, enum content_kind kind)
{
	if (!file || !g_str_has_prefix(file, session))
		return;
	g_autofree char *path = g_strconcat(place, file + strlen(session), NULL);
	keep_unless_link(import, file, path, kind);
}

static void keep_statistics(struct import *import, const char *session, const char *place)
{
	g_autofree char *directory = path_resolve(session, "stats");
	if (!directory)
		return;
	g_autofree char *stats_place = g_strconcat(place, "/stats", NULL);
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	directory_walk(directory, NULL, files);
	for (unsigned i = 0; i < files->len; i++)
		keep_below(import, directory, stats_place, files->pdata[i], CONTENT_STATISTICS);
}

static void keep_logs(struct import *import, const char *session_dir)
{
	static const char *const names[] = { "/abi", "/samples/oprofiled.log",
					     "/samples/operf.log" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *file = path_resolve(session_dir, names[i]);
		g_autofree char *place = g_strconcat(SYSTEM_SESSIONS, names[i], NULL);
		if (file)
			keep_file(import, file, place, CONTENT_LOG);
	}
}

static void keep_one(const Listing *listing, unsigned index, const char *session, const char *name)
{
	struct import *import = listing->import;
	g_autofree char *place = NULL;
	for_each_in(const struct listed_file, file, listing->files) {
		if (file->session != index)
			continue;
		place = place ?: keep_session(import, name);
		keep_below(import, session, place, file->path, CONTENT_SAMPLES);
		const struct session_image *images[] = { file->image, file->callee };
		for (size_t i = 0; i < G_N_ELEMENTS(images) && images[i]; i++)
			keep_below(import, session, place, images[i]->jit_object,
				   CONTENT_GENERATED_CODE);
	}
	for_each_in(struct listed_recording, recording, listing->recordings) {
		if (recording->session != index)
			continue;
		place = place ?: keep_session(import, name);
		recording->place =
			g_build_filename(place, RECORDINGS, base_name(recording->directory), NULL);
	}
	if (place)
		keep_statistics(import, session, place);
}

void listing_keep(const Listing *listing, const GPtrArray *sessions)
{
	struct import *import = listing->import;
	if (!is_keeping(import))
		return;
	const char *archive = listing->images->archive;
	g_autofree char *above = g_build_filename(sessions->pdata[0], "..", "..", NULL);
	g_autofree char *session_dir = path_resolve("", above) ?: g_strdup(above);
	bool is_inside = archive && g_str_has_prefix(session_dir, archive);
	g_autofree char *shown = is_inside ? g_strdup(session_dir + strlen(archive))
					   : import_shown_path(import, session_dir);
	keep_sessions(import, shown);
	for (unsigned i = 0; i < sessions->len; i++) {
		g_autofree char *session = path_resolve("", sessions->pdata[i]);
		g_autofree char *name = g_path_get_basename(sessions->pdata[i]);
		if (session)
			keep_one(listing, i, session, name);
	}
	// Nothing is taken from above an archive or a tar.
	if (is_inside || (!archive && !import->unpacked) ||
	    (import->unpacked && g_str_has_prefix(session_dir, import->unpacked)))
		keep_logs(import, session_dir);
}
