#include "input_root.h"

void content_free(void *data)
{
	struct content *content = data;
	g_free(content->entry.place);
	g_free(content->entry.file);
	g_free(content->entry.target);
	g_bytes_unref(content->entry.bytes);
	g_free(content->origin);
	g_free(content);
}

void root_free(void *data)
{
	struct input_root *root = data;
	archived_input_free(root->input);
	g_ptr_array_unref(root->items);
	g_hash_table_unref(root->by_place);
	g_hash_table_unref(root->directories);
	g_hash_table_unref(root->binaries);
	g_free(root->recording);
	g_free(root->unpacked);
	g_free(root->packed_name);
	g_free(root);
}

struct input_root *contents_add_root(Contents *contents, const struct import *import)
{
	struct input_root *root = g_new(struct input_root, 1);
	*root = (struct input_root){
		.input = archived_input_new(),
		.items = g_ptr_array_new_with_free_func(content_free),
		.by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.binaries = g_hash_table_new(NULL, NULL),
		.unpacked = g_strdup(import->unpacked),
		.packed_name = g_strdup(import->packed_name),
	};
	g_hash_table_insert(root->by_place, g_strdup(MANIFEST), NULL);
	g_ptr_array_add(contents->roots, root);
	return root;
}

// Returns the one spelling of a place. The caller frees it.
static char *canonical(const char *place)
{
	g_autofree char *absolute = g_strconcat("/./", place, NULL);
	return g_canonicalize_filename(absolute, NULL);
}

bool root_is_taken(const struct input_root *root, const char *place)
{
	g_autofree char *path = canonical(place);
	if (!strcmp(path, "/") || g_hash_table_contains(root->directories, path))
		return true;
	for (; *path; *strrchr(path, '/') = '\0') {
		if (g_hash_table_contains(root->by_place, path))
			return true;
	}
	return false;
}

static struct content *add(struct input_root *root, const char *place, enum content_kind kind)
{
	if (root_is_taken(root, place))
		return NULL;
	struct content *content = g_new(struct content, 1);
	*content = (struct content){ .entry.place = canonical(place), .kind = kind };
	g_ptr_array_add(root->items, content);
	const char *path = content->entry.place;
	g_hash_table_insert(root->by_place, g_strdup(path), content);
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		g_hash_table_add(root->directories, span_dup(span_between(path, slash)));
	return content;
}

struct content *root_add_file(struct input_root *root, const char *place, const char *file,
			      enum content_kind kind)
{
	g_autofree char *path = canonical(place);
	struct content *content = g_hash_table_lookup(root->by_place, path);
	if (content && !g_strcmp0(content->entry.file, file))
		return content;
	if (!(content = add(root, place, kind)))
		return NULL;
	content->entry.file = g_strdup(file);
	struct import import = { .unpacked = root->unpacked, .packed_name = root->packed_name };
	content->origin = import_shown_path(&import, file);
	return content;
}

struct content *root_add_bytes(struct input_root *root, const char *place, struct span bytes,
			       enum content_kind kind)
{
	struct content *content = add(root, place, kind);
	if (content)
		content->entry.bytes = g_bytes_new(bytes.at, bytes.size);
	return content;
}

struct content *root_add_link(struct input_root *root, const char *place, const char *target)
{
	struct content *content = add(root, place, CONTENT_LINK);
	if (content)
		content->entry.target = canonical(target);
	return content;
}
