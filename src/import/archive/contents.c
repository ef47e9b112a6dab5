// Gives each input a root of its own, and each file a place in it.
#include "input_root.h"

#include "io/files.h"
#include "io/scratch.h"
#include "model/names.h"

#include <errno.h>
#include <unistd.h>

// No program's address lies this high, on any machine with addresses of 64 bits.
#define KERNEL_SPACE ((uint64_t)0xff << 56)

static void content_free(void *data)
{
	struct content *content = data;
	g_free(content->entry.place);
	g_free(content->entry.file);
	g_free(content->entry.target);
	g_bytes_unref(content->entry.bytes);
	g_free(content->origin);
	g_free(content);
}

static void shelf_free(void *data)
{
	struct shelf *shelf = data;
	archived_input_free(shelf->input);
	g_ptr_array_unref(shelf->items);
	g_hash_table_unref(shelf->by_place);
	g_hash_table_unref(shelf->directories);
	g_hash_table_unref(shelf->binaries);
	g_free(shelf->unpacked);
	g_free(shelf->packed_name);
	g_free(shelf);
}

Contents *contents_new(bool is_raw, bool is_only_listed)
{
	Contents *contents = g_new(Contents, 1);
	*contents = (Contents){ .lock = PTHREAD_MUTEX_INITIALIZER,
				.shelves = g_ptr_array_new_with_free_func(shelf_free),
				.is_raw = is_raw,
				.is_only_listed = is_only_listed };
	return contents;
}

void contents_free(Contents *contents)
{
	g_ptr_array_unref(contents->shelves);
	g_clear_pointer(&contents->manifest, content_free);
	g_free(contents->session_dir);
	g_free(contents);
}

struct shelf *contents_add_shelf(Contents *contents, const struct import *import)
{
	struct shelf *shelf = g_new(struct shelf, 1);
	*shelf = (struct shelf){
		.input = archived_input_new(),
		.items = g_ptr_array_new_with_free_func(content_free),
		.by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.binaries = g_hash_table_new(NULL, NULL),
		.unpacked = g_strdup(import->unpacked),
		.packed_name = g_strdup(import->packed_name),
	};
	g_hash_table_insert(shelf->by_place, g_strdup(MANIFEST), NULL);
	g_ptr_array_add(contents->shelves, shelf);
	return shelf;
}

// Returns the one spelling of a place. The caller frees it.
static char *canonical(const char *place)
{
	g_autofree char *absolute = g_strconcat("/./", place, NULL);
	return g_canonicalize_filename(absolute, NULL);
}

bool shelf_is_taken(const struct shelf *shelf, const char *place)
{
	g_autofree char *path = canonical(place);
	if (!strcmp(path, "/") || g_hash_table_contains(shelf->directories, path))
		return true;
	for (; *path; *strrchr(path, '/') = '\0') {
		if (g_hash_table_contains(shelf->by_place, path))
			return true;
	}
	return false;
}

static struct content *add(struct shelf *shelf, const char *place, enum content_kind kind)
{
	if (shelf_is_taken(shelf, place))
		return NULL;
	struct content *content = g_new(struct content, 1);
	*content = (struct content){ .entry.place = canonical(place), .kind = kind };
	g_ptr_array_add(shelf->items, content);
	const char *path = content->entry.place;
	g_hash_table_insert(shelf->by_place, g_strdup(path), content);
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		g_hash_table_add(shelf->directories, span_dup(span_between(path, slash)));
	return content;
}

struct content *shelf_add_file(struct shelf *shelf, const char *place, const char *file,
			       enum content_kind kind)
{
	g_autofree char *path = canonical(place);
	struct content *content = g_hash_table_lookup(shelf->by_place, path);
	if (content && !g_strcmp0(content->entry.file, file))
		return content;
	if (!(content = add(shelf, place, kind)))
		return NULL;
	content->entry.file = g_strdup(file);
	struct import import = { .unpacked = shelf->unpacked, .packed_name = shelf->packed_name };
	content->origin = import_shown_path(&import, file);
	return content;
}

struct content *shelf_add_bytes(struct shelf *shelf, const char *place, struct span bytes,
				enum content_kind kind)
{
	struct content *content = add(shelf, place, kind);
	if (content)
		content->entry.bytes = g_bytes_new(bytes.at, bytes.size);
	return content;
}

struct content *shelf_add_link(struct shelf *shelf, const char *place, const char *target)
{
	struct content *content = add(shelf, place, CONTENT_LINK);
	if (content)
		content->entry.target = canonical(target);
	return content;
}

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
	struct shelf *shelf = contents_add_shelf(contents, import);
	// A name with an ending is hardly that of a directory in which images lie.
	const char *name = base_name(import->recording_directory ?: file);
	bool is_apt = *name != '.' && strchr(name, '.') && !shelf_is_taken(shelf, name);
	shelf->input->profile = g_strconcat("/", name, is_apt ? "" : ".data", NULL);
	g_autofree char *real = path_resolve("", file) ?: g_strdup(file);
	if (import->recording_directory)
		keep_profile_part(import, real, "data");
	else
		shelf_add_file(shelf, shelf->input->profile, real, CONTENT_PROFILE);
	note_privacy(contents, import->packed_name ?: real);
}

void keep_profile_part(struct import *import, const char *file, const char *name)
{
	if (!is_keeping(import))
		return;
	struct shelf *shelf = current_shelf(import);
	g_autofree char *place = g_build_filename(shelf->input->profile, name, NULL);
	shelf_add_file(shelf, place, file, CONTENT_PROFILE);
}

void keep_sessions(struct import *import, const char *session_dir)
{
	Contents *contents = import->options->contents;
	if (!contents)
		return;
	contents_add_shelf(contents, import);
	note_privacy(contents, import->packed_name);
	contents->session_dir = contents->session_dir ?: g_strdup(session_dir);
}

char *keep_session(struct import *import, const char *name)
{
	GPtrArray *names = current_shelf(import)->input->sessions;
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

void keep_file(struct import *import, const char *file, const char *place, enum content_kind kind)
{
	if (is_keeping(import) && is_regular_file(file) && !access(file, R_OK))
		shelf_add_file(current_shelf(import), place, file, kind);
}

static struct content *first_of_kind(const struct import *import, enum content_kind kind)
{
	const GPtrArray *items = current_shelf(import)->items;
	for (unsigned i = 0; i < items->len; i++) {
		struct content *content = items->pdata[i];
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
static void drop_compressed_ending(struct shelf *shelf, struct pack_entry *entry)
{
	g_autoptr(GRegex) ending =
		g_regex_new("\\.data\\.(gz|xz|zstd?|bz2|lz4)$", G_REGEX_RAW, 0, NULL);
	g_autofree char *place =
		g_regex_replace_literal(ending, entry->place, -1, 0, ".data", 0, NULL);
	if (strcmp(entry->place, shelf->input->profile) != 0 || shelf_is_taken(shelf, place))
		return;
	g_hash_table_insert(shelf->by_place, g_strdup(place), NULL);
	g_free(entry->place);
	g_free(shelf->input->profile);
	entry->place = g_strdup(place);
	shelf->input->profile = g_steal_pointer(&place);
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
	drop_compressed_ending(current_shelf(import), entry);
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
	current_shelf(import)->has_told_secrets |= secrets & SECRETS_ALL_TOLD;
}

static int rank_of(const struct content *content)
{
	return content->kind == CONTENT_DEBUG_FILE ? CONTENT_IMAGE : (int)content->kind;
}

static int compare_ranks(const void *left, const void *right)
{
	return COMPARE(rank_of(*(void *const *)left), rank_of(*(void *const *)right));
}

static void put_before(char **place, const char *root)
{
	g_autofree char *inner = *place;
	*place = inner ? g_build_filename(root, inner, NULL) : NULL;
}

GPtrArray *contents_finish(Contents *contents)
{
	GPtrArray *all = g_ptr_array_new();
	g_autoptr(GPtrArray) inputs = g_ptr_array_new();
	contents->manifest = g_new0(struct content, 1);
	g_ptr_array_add(all, contents->manifest);
	// Tags may have left nothing of an input.
	for (unsigned s = contents->shelves->len; s--;) {
		const struct shelf *shelf = contents->shelves->pdata[s];
		if (!shelf->input->profile && !shelf->input->sessions->len)
			g_ptr_array_remove_index(contents->shelves, s);
	}
	for (unsigned s = 0; s < contents->shelves->len; s++) {
		struct shelf *shelf = contents->shelves->pdata[s];
		char *root = shelf->input->root =
			contents->shelves->len > 1 ? g_strdup_printf("/%u", s + 1) : g_strdup("/");
		g_ptr_array_add(inputs, shelf->input);
		g_ptr_array_sort(shelf->items, compare_ranks); // This keeps the order of equals.
		for (unsigned i = 0; i < shelf->items->len; i++) {
			struct content *content = shelf->items->pdata[i];
			put_before(&content->entry.place, root);
			put_before(&content->entry.target, root);
			g_ptr_array_add(all, content);
		}
	}
	*contents->manifest = (struct content){
		.entry = { .place = g_strdup(MANIFEST), .bytes = manifest_write(inputs) },
		.kind = CONTENT_MANIFEST,
	};
	return all;
}

// The image must be the kernel's, as a broken call chain may end in any number.
static bool is_kernel_address(const Profile *profile, location_id id)
{
	if (profile_location(profile, id)->address < KERNEL_SPACE)
		return false;
	const struct image *image = profile_image(profile, location_symbol(profile, id)->image);
	enum image_kind kind = image_kind_of(span_of(image->path));
	return kind == IS_KERNEL || kind == IS_MODULE;
}

// Text and pprof files tell of the kernel only by the addresses of their frames.
unsigned contents_secrets(const Contents *contents, const Profile *profile)
{
	bool has_others = false, by_frames = false;
	for (unsigned i = 0; i < contents->shelves->len; i++) {
		const struct shelf *shelf = contents->shelves->pdata[i];
		has_others |= shelf->input->profile && !shelf->has_told_secrets;
	}
	for (location_id id = 0; has_others && id < profile->locations->count; id++)
		by_frames |= is_kernel_address(profile, id);
	return contents->secrets | (by_frames ? SECRET_KERNEL_ADDRESSES : 0);
}

bool contents_are_private(const Contents *contents)
{
	return contents->is_private;
}

const char *contents_session_dir(const Contents *contents)
{
	return contents->session_dir;
}

bool is_archive_directory(const char *directory)
{
	g_autofree char *manifest = g_strconcat(directory, MANIFEST, NULL);
	g_autofree char *samples = g_strconcat(directory, SYSTEM_SESSIONS "/samples", NULL);
	return is_regular_file(manifest) || is_directory(samples);
}
