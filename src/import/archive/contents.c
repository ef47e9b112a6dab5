// Puts the roots of all inputs together, and says what they give away.
#include "input_root.h"

#include "io/files.h"
#include "model/names.h"

// No program's address lies this high, on any machine with addresses of 64 bits.
#define KERNEL_SPACE ((uint64_t)0xff << 56)

Contents *contents_new(bool is_raw, bool is_only_listed)
{
	Contents *contents = g_new(Contents, 1);
	*contents = (Contents){ .lock = PTHREAD_MUTEX_INITIALIZER,
				.roots = g_ptr_array_new_with_free_func(root_free),
				.is_raw = is_raw,
				.is_only_listed = is_only_listed };
	return contents;
}

void contents_free(Contents *contents)
{
	g_ptr_array_unref(contents->roots);
	g_clear_pointer(&contents->manifest, content_free);
	g_free(contents->session_dir);
	g_free(contents);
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
	for (unsigned s = contents->roots->len; s--;) {
		const struct input_root *root = contents->roots->pdata[s];
		if (!root->input->profile && !root->input->sessions->len)
			g_ptr_array_remove_index(contents->roots, s);
	}
	for (unsigned s = 0; s < contents->roots->len; s++) {
		struct input_root *root = contents->roots->pdata[s];
		char *place = root->input->root =
			contents->roots->len > 1 ? g_strdup_printf("/%u", s + 1) : g_strdup("/");
		g_ptr_array_add(inputs, root->input);
		g_ptr_array_sort(root->items, compare_ranks); // This keeps the order of equals.
		for (unsigned i = 0; i < root->items->len; i++) {
			struct content *content = root->items->pdata[i];
			put_before(&content->entry.place, place);
			put_before(&content->entry.target, place);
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
	for_each_pointer(const struct input_root, root, contents->roots) {
		has_others |= root->input->profile && !root->has_told_secrets;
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

const char archived_sessions[] = SYSTEM_SESSIONS "/samples";

bool is_own_archive_directory(const char *directory)
{
	g_autofree char *manifest = g_strconcat(directory, MANIFEST, NULL);
	return is_regular_file(manifest);
}

bool is_archive_directory(const char *directory)
{
	g_autofree char *samples = g_strconcat(directory, archived_sessions, NULL);
	return is_own_archive_directory(directory) || is_directory(samples);
}
