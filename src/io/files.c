#include "io/files.h"

#include "base/limits.h"
#include "io/used_files.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static int open_regular(const char *path, struct stat *status, GError **error)
{
	int fd = -1;
	bool exists = !stat(path, status);
	if (exists && !S_ISREG(status->st_mode))
		(void)fail(error, "%s: not a regular file", path);
	else if (!exists || (fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		(void)fail(error, "%s: %s", path, g_strerror(errno));
	return fd;
}

int file_open_regular(const char *path, struct stat *status, GError **error)
{
	int fd = open_regular(path, status, error);
	if (fd >= 0)
		used_files_add(status);
	return fd;
}

bool is_elf_file(const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status, NULL);
	if (fd < 0)
		return false;
	char start[SELFMAG];
	bool is_elf = read(fd, start, SELFMAG) == SELFMAG && !memcmp(start, ELFMAG, SELFMAG);
	close(fd);
	return is_elf;
}

static bool read_to_end(int fd, const char *path, size_t expected, GString *text, GError **error)
{
	// Files under /proc claim to be empty, so the size is only a first guess.
	for (size_t room = expected ? expected + 1 : 1 << 16;; room = MAX(text->len / 2, 64)) {
		size_t used = text->len;
		if (MAX(used, expected) > MAX_WHOLE_BYTES)
			return fail(error, "%s: larger than the limit of %d bytes", path,
				    MAX_WHOLE_BYTES);
		g_string_set_size(text, used + room);
		ssize_t got = read(fd, text->str + used, room);
		if (got < 0)
			return fail(error, "%s: %s", path, g_strerror(errno));
		g_string_truncate(text, used + (size_t)got);
		if (!got && used < expected && !g_str_has_prefix(path, "/sys/"))
			return fail(error, "%s: shrank while it was read", path);
		if (!got || text->len == expected)
			return true;
	}
}

GBytes *file_map(const char *path, struct stat *status, GError **error)
{
	int fd = file_open_regular(path, status, error);
	if (fd < 0)
		return NULL;
	g_autoptr(GError) cause = NULL;
	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, false, &cause);
	close(fd);
	if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
		g_error("out of memory");
	return mapping ? g_mapped_file_get_bytes(mapping)
		       : fail_null(error, "%s: %s", path, cause->message);
}

GBytes *file_read(const char *path, GError **error)
{
	struct stat status;
	int fd = file_open_regular(path, &status, error);
	if (fd < 0)
		return NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	bool whole = read_to_end(fd, path, (size_t)status.st_size, text, error);
	close(fd);
	return whole ? g_string_free_to_bytes(g_steal_pointer(&text)) : NULL;
}

bool is_directory(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool is_regular_file(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *path_resolve(const char *root, const char *path)
{
	if (!*root) {
		char real[PATH_MAX];
		// realpath() asks about each part of the path before it finds that nothing is
		// there.
		return g_strdup(access(path, F_OK) ? NULL : realpath(path, real));
	}
	g_autoptr(GString) done = g_string_new(root);
	g_autoptr(GString) rest = g_string_new(path);
	size_t floor = done->len;
	for (unsigned links = 0; rest->len;) {
		struct span name = { rest->str, strcspn(rest->str, "/") };
		size_t parent = done->len;
		if (span_is(name, "..") && parent > floor)
			g_string_truncate(done, (size_t)(strrchr(done->str, '/') - done->str));
		else if (name.size && !span_is(name, ".") && !span_is(name, ".."))
			g_string_append_len(g_string_append_c(done, '/'), name.at,
					    (gssize)name.size);
		g_string_erase(rest, 0, (gssize)MIN(name.size + 1, rest->len));
		if (done->len <= parent)
			continue;

		char target[PATH_MAX];
		ssize_t size = readlink(done->str, target, sizeof target);
		if (size < 0 && errno == EINVAL)
			continue; // It exists, and is no link.
		if (size <= 0)
			return NULL;
		if (++links > MOST_LINKS) {
			errno = ELOOP;
			return NULL;
		}
		g_string_truncate(done, target[0] == '/' ? floor : parent);
		g_string_prepend_len(g_string_prepend_c(rest, '/'), target, size);
	}
	return g_string_free(g_steal_pointer(&done), false);
}

char *path_from(const char *link, const char *target)
{
	size_t shared = 0; // the length of the directory that holds them both
	for (size_t i = 0; link[i] && link[i] == target[i]; i++)
		shared = link[i] == '/' ? i : shared;
	GString *path = g_string_new(".");
	for (const char *slash = link + shared; (slash = strchr(slash + 1, '/'));)
		g_string_append(path, "/..");
	return g_string_free(g_string_append(path, target + shared), false);
}

bool means_absent(int cause)
{
	return cause == ENOENT || cause == ENOTDIR;
}

struct entry {
	char *name;
	bool is_directory;
};

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static const struct dirent *next_entry(DIR *directory, int *cause)
{
	errno = 0;
	const struct dirent *item = readdir(directory);
	*cause = item ? 0 : errno;
	return item;
}

// The caller frees the names.
static GArray *list_entries(const char *path, int *cause)
{
	GArray *entries = array_of(struct entry);
	DIR *directory = opendir(path);
	if (!directory) {
		*cause = errno;
		return entries;
	}
	for (const struct dirent *item; (item = next_entry(directory, cause));) {
		if (!strcmp(item->d_name, ".") || !strcmp(item->d_name, ".."))
			continue;
		struct entry entry = { g_strdup(item->d_name), item->d_type == DT_DIR };
		struct stat status;
		if (item->d_type == DT_UNKNOWN &&
		    !fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
			entry.is_directory = S_ISDIR(status.st_mode);
		g_array_append_val(entries, entry);
	}
	closedir(directory);
	g_array_sort(entries, compare_entries);
	return entries;
}

GPtrArray *directory_names(const char *path)
{
	int cause;
	return directory_names_checked(path, &cause);
}

GPtrArray *directory_names_checked(const char *path, int *cause)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) entries = list_entries(path, cause);
	for_each_in(struct entry, entry, entries)
		g_ptr_array_add(names, entry->name);
	return names;
}

void directory_walk(const char *directory, const char *skipped, GPtrArray *files)
{
	directory_walk_checked(directory, skipped, files, NULL, NULL);
}

// NOLINTNEXTLINE(misc-no-recursion): opendir refuses paths past PATH_MAX, which bounds the depth.
void directory_walk_checked(const char *directory, const char *skipped, GPtrArray *files,
			    directory_failure *unreadable, void *data)
{
	int cause;
	g_autoptr(GArray) entries = list_entries(directory, &cause);
	if (cause && !means_absent(cause) && unreadable)
		unreadable(data, directory, cause);
	for_each_in(struct entry, entry, entries) {
		g_autofree char *name = entry->name;
		g_autofree char *path = g_strconcat(directory, "/", name, NULL);
		if (!entry->is_directory)
			g_ptr_array_add(files, g_steal_pointer(&path));
		else if (g_strcmp0(name, skipped))
			directory_walk_checked(path, skipped, files, unreadable, data);
	}
}

double last_written(const char *path)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(files, g_strdup(path));
	directory_walk(path, NULL, files);
	double latest = 0;
	for (unsigned i = 0; i < files->len; i++) {
		struct stat file;
		if (!stat(files->pdata[i], &file) && S_ISREG(file.st_mode))
			latest = MAX(latest, seconds_of(file.st_mtim));
	}
	return latest;
}
