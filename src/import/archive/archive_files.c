// Takes the files of the inputs themselves. image_files.c takes their images.
#include "../common/archive_files.h"
#include "input_root.h"

#include "import/operf.h"
#include "io/files.h"
#include "io/scratch.h"

#include <errno.h>
#include <unistd.h>

bool keeps_raw(const struct import *import)
{
	return is_keeping(import) && import->options->contents->is_raw;
}

bool keeps_rewritten(const struct import *import)
{
	return is_keeping(import) && !keeps_raw(import) &&
	       !import->options->contents->is_only_listed;
}

// What was unpacked goes by its tar or zip.
static void note_privacy(Contents *contents, const char *input)
{
	struct stat status;
	contents->is_private |=
		input && !stat(input, &status) && !(status.st_mode & (S_IRGRP | S_IROTH));
}

void keep_profile(struct import *import, const char *file)
{
	Contents *contents = import->options->contents;
	if (!contents)
		return;
	struct input_root *root = contents_add_root(contents, import);
	// A name with an ending is hardly that of a directory in which images lie.
	const char *name = base_name(import->recording_directory ?: file);
	bool is_apt = *name != '.' && strchr(name, '.') && !root_is_taken(root, name);
	root->input->profile = g_strconcat("/", name, is_apt ? "" : ".data", NULL);
	g_autofree char *real = path_resolve("", file) ?: g_strdup(file);
	if (import->recording_directory)
		keep_profile_part(import, real, "data");
	else
		root_add_file(root, root->input->profile, real, CONTENT_PROFILE);
	note_privacy(contents, import->packed_name ?: real);
}

void keep_profile_part(struct import *import, const char *file, const char *name)
{
	if (!is_keeping(import))
		return;
	struct input_root *root = current_root(import);
	g_autofree char *place = g_build_filename(root->input->profile, name, NULL);
	root_add_file(root, place, file, CONTENT_PROFILE);
}

void keep_sessions(struct import *import, const char *session_dir)
{
	Contents *contents = import->options->contents;
	if (!contents)
		return;
	contents_add_root(contents, import);
	note_privacy(contents, import->packed_name);
	contents->session_dir = contents->session_dir ?: g_strdup(session_dir);
}

char *keep_session(struct import *import, const char *name)
{
	GPtrArray *names = current_root(import)->input->sessions;
	name += strspn(name, ".");
	char *own = g_strdup(*name ? name : "current");
	for (unsigned copy = 2; g_ptr_array_find_with_equal_func(names, own, g_str_equal, NULL);
	     copy++) {
		g_free(own);
		own = g_strdup_printf("%s-%u", name, copy);
	}
	g_ptr_array_add(names, own);
	return g_strconcat(SYSTEM_SESSIONS "/samples/", own, NULL);
}

void keep_recording_of_session(struct import *import, const char *place, const char *description,
			       const char *samples)
{
	if (!is_keeping(import))
		return;
	struct input_root *root = current_root(import);
	g_free(root->recording);
	root->recording = g_strdup(place);
	root->recording_start = root->items->len;
	bool is_compressed = !keeps_rewritten(import) && g_str_has_suffix(samples, ".zst");
	g_autofree char *first = g_build_filename(place, RECORDING_DESCRIPTION, NULL);
	g_autofree char *second =
		g_strconcat(place, "/" RECORDING_SAMPLES, is_compressed ? ".zst" : "", NULL);
	root_add_file(root, first, description, CONTENT_LOG);
	root_add_file(root, second, samples, CONTENT_PROFILE);
	note_privacy(import->options->contents, import->packed_name ?: samples);
}

void keep_file(struct import *import, const char *file, const char *place, enum content_kind kind)
{
	if (is_keeping(import) && is_regular_file(file) && !access(file, R_OK))
		root_add_file(current_root(import), place, file, kind);
}

static struct content *first_of_kind(const struct import *import, enum content_kind kind)
{
	const struct input_root *root = current_root(import);
	for (unsigned i = root->recording_start; i < root->items->len; i++) {
		struct content *content = root->items->pdata[i];
		if (content->kind == kind)
			return content;
	}
	return NULL;
}

const char *kept_file(const struct import *import, enum content_kind kind)
{
	const struct content *content = first_of_kind(import, kind);
	return content ? content->entry.file : NULL;
}

// What we write is not compressed, even if the original was.
static void drop_compressed_ending(struct input_root *root, struct pack_entry *entry)
{
	g_autoptr(GRegex) ending =
		g_regex_new("\\.data\\.(gz|xz|zstd?|bz2|lz4)$", G_REGEX_RAW, 0, NULL);
	g_autofree char *place =
		g_regex_replace_literal(ending, entry->place, -1, 0, ".data", 0, NULL);
	if (g_strcmp0(entry->place, root->input->profile) != 0 || root_is_taken(root, place))
		return;
	g_hash_table_insert(root->by_place, g_strdup(place), NULL);
	g_free(entry->place);
	g_free(root->input->profile);
	entry->place = g_strdup(place);
	root->input->profile = g_steal_pointer(&place);
}

Writer *keep_begin_replacement(struct import *import, enum content_kind kind, GError **error)
{
	struct pack_entry *entry = &first_of_kind(import, kind)->entry;
	const char *directory = scratch_directory(error), *made;
	g_autofree char *path =
		directory ? g_build_filename(directory, base_name(entry->place), NULL) : NULL;
	int fd = path ? scratch_file_beside(path, &made, error) : -1;
	if (fd < 0)
		return NULL;
	// The replacement takes over the permissions, and is dated no later than the original.
	struct stat status;
	if (!stat(entry->file, &status) && !fchmod(fd, status.st_mode & 0666))
		entry->latest = status.st_mtime;
	g_free(entry->file);
	entry->file = g_strdup(made);
	drop_compressed_ending(current_root(import), entry);
	return writer_new(fd);
}

bool keep_end_replacement(Writer *out, GError **error)
{
	writer_flush(out);
	int cause = close(out->fd) ? errno : out->failure;
	return !cause || fail(error, "cannot write to %s: %s", g_get_tmp_dir(), g_strerror(cause));
}

void keep_secrets(struct import *import, unsigned secrets)
{
	if (!is_keeping(import))
		return;
	import->options->contents->secrets |= secrets;
	current_root(import)->has_told_secrets |= secrets & SECRETS_ALL_TOLD;
}
