#include "unpack.h"

#include "base/limits.h"
#include "io/scratch.h"

#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct unpacking {
	struct archive *archive;
	const char *directory;
	uint64_t bytes;
	GPtrArray *links; // name, target, name, target...
	bool damaged;
};

// An entry's name as a path from the archive's top, which ".." cannot pass.
static char *confined(const char *name, const char *from)
{
	g_autofree char *path = g_strconcat("/./", *name == '/' ? "" : from, "/", name, NULL);
	return g_canonicalize_filename(path, NULL);
}

static bool write_failed(const struct unpacking *job, GError **error)
{
	return fail(error, "cannot unpack into %s: %s", job->directory, g_strerror(errno));
}

static bool too_large(GError **error)
{
	return fail(error, "unpacks to more than the limit of %" PRIu64 " bytes",
		    (uint64_t)MAX_UNPACKED_BYTES);
}

static bool copy_data(struct unpacking *job, int fd, GError **error)
{
	char buffer[1 << 16];
	la_ssize_t size;
	while ((size = archive_read_data(job->archive, buffer, sizeof buffer)) > 0) {
		if ((job->bytes += (uint64_t)size) > MAX_UNPACKED_BYTES)
			return too_large(error);
		errno = ENOSPC; // what a short write means
		if (write(fd, buffer, (size_t)size) != size)
			return write_failed(job, error);
	}
	job->damaged = size < 0;
	return true;
}

// Returns the open file if the entry has contents to write, else -1, with errno 0 if all is well.
static int create(struct unpacking *job, struct archive_entry *entry, const char *name)
{
	g_autofree char *path = g_strconcat(job->directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	const char *original = archive_entry_hardlink(entry);
	const char *target = archive_entry_symlink(entry);
	mode_t type = archive_entry_filetype(entry);
	if (g_mkdir_with_parents(type == AE_IFDIR ? path : parent, 0700))
		return -1;
	if (original) {
		g_autofree char *inside = confined(original, "");
		g_autofree char *from = g_strconcat(job->directory, inside, NULL);
		if (link(from, path))
			return -1;
	} else if (target) {
		g_ptr_array_add(job->links, g_strdup(name));
		g_ptr_array_add(job->links, g_strdup(target));
	} else if (type == AE_IFREG) {
		return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	}
	errno = 0;
	return -1;
}

static bool unpack_entry(struct unpacking *job, struct archive_entry *entry, GError **error)
{
	if (job->bytes + (uint64_t)MAX(archive_entry_size(entry), 0) > MAX_UNPACKED_BYTES)
		return too_large(error);
	const char *stored = archive_entry_pathname(entry);
	if (!stored || strlen(stored) >= PATH_MAX)
		return fail(error, "holds an entry whose name is unreadable or too long");
	g_autofree char *name = confined(stored, "");
	scratch_lock();
	int fd = create(job, entry, name), cause = errno;
	scratch_unlock();
	if (fd < 0)
		return !cause || fail(error, "cannot unpack %s: %s", stored, g_strerror(cause));
	bool copied = copy_data(job, fd, error);
	// Sample files record the times of their images.
	struct timespec times[2] = { { archive_entry_mtime(entry), 0 },
				     { archive_entry_mtime(entry), 0 } };
	futimens(fd, times);
	close(fd);
	return copied;
}

// Links come last, so that nothing is written through one, and each is rewritten to climb
// exactly to the top and descend from there.
static void make_links(const struct unpacking *job)
{
	for (unsigned i = 0; i < job->links->len; i += 2) {
		const char *name = job->links->pdata[i];
		g_autofree char *parent = g_path_get_dirname(name);
		g_autofree char *inside = confined(job->links->pdata[i + 1], parent);
		g_autoptr(GString) target = g_string_new(".");
		for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
			g_string_append(target, "/..");
		g_string_append(target, inside);
		g_autofree char *path = g_strconcat(job->directory, name, NULL);
		scratch_lock();
		int refused = symlink(target->str, path); // a file of that name stays
		(void)refused;
		scratch_unlock();
	}
}

bool unpack_archive(struct archive *archive, struct archive_entry *entry, const char *directory,
		    char **damage, GError **error)
{
	g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
	struct unpacking job = { .archive = archive, .directory = directory, .links = links };
	for (unsigned entries = 1; !job.damaged; entries++) {
		if (entries > MAX_ARCHIVE_ENTRIES)
			return fail(error, "holds more than the limit of %d entries",
				    MAX_ARCHIVE_ENTRIES);
		if (!unpack_entry(&job, entry, error))
			return false;
		if (job.damaged)
			break;
		int status = archive_read_next_header(archive, &entry);
		if (status == ARCHIVE_EOF)
			break;
		job.damaged = status != ARCHIVE_OK && status != ARCHIVE_WARN;
	}
	if (job.damaged)
		*damage = g_strdup(archive_error_string(archive) ?: "damaged archive");
	make_links(&job);
	return true;
}
