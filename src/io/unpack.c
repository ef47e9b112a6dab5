#include "io/unpack.h"

#include "base/limits.h"
#include "io/files.h"
#include "io/scratch.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

struct unpacking {
	Stream *stream;
	GError *stream_failure;
	bool ran_out; // the stream had no more to give
	char block[BLOCK_SIZE];

	struct archive *archive;
	const char *directory;
	uint64_t bytes;
	GHashTable *links; // the symbolic links still to make: name -> target
	bool ended_early;
};

static la_ssize_t read_block(struct archive *archive, void *data, const void **bytes)
{
	(void)archive;
	struct unpacking *job = data;
	ssize_t size = job->stream_failure ? -1
					   : stream_read(job->stream, job->block, BLOCK_SIZE,
							 &job->stream_failure);
	job->ran_out = !size;
	*bytes = job->block;
	return size;
}

// Only the directory at the end of a zip says which entries are links.
static la_int64_t seek(struct archive *archive, void *data, la_int64_t offset, int whence)
{
	(void)archive;
	struct unpacking *job = data;
	uint64_t position, size;
	stream_position(job->stream, &position, &size);
	position = (uint64_t)offset + (whence == SEEK_END   ? size
				       : whence == SEEK_CUR ? position
							    : 0);
	if (position > size)
		return ARCHIVE_FATAL;
	stream_seek(job->stream, position);
	job->ran_out = false;
	return (la_int64_t)position;
}

static const char *archive_trouble(const struct unpacking *job)
{
	if (archive_errno(job->archive) == ENOMEM)
		g_error("out of memory");
	return archive_error_string(job->archive) ?: "damaged archive";
}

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

static bool copy_data(struct unpacking *job, const char *name, int fd, GError **error)
{
	char buffer[BLOCK_SIZE];
	la_ssize_t size;
	while ((size = archive_read_data(job->archive, buffer, sizeof buffer)) > 0) {
		if ((job->bytes += (uint64_t)size) > MAX_UNPACKED_BYTES)
			return too_large(error);
		errno = ENOSPC; // what a short write means
		if (write(fd, buffer, (size_t)size) != size)
			return write_failed(job, error);
	}
	// An entry that is cut short is right as far as it goes. After any other failure, such as
	// that of a checksum, what was written may be wrong.
	job->ended_early = size == ARCHIVE_FATAL && job->ran_out;
	return !size || job->ended_early ||
	       fail(error, "%s is corrupt or cannot be unpacked (%s)", name, archive_trouble(job));
}

static void remove_earlier(struct unpacking *job, const char *name, const char *path)
{
	g_hash_table_remove(job->links, name);
	unlink(path);
}

// Makes the entry. If it has contents to write, *fd is the open file. On failure errno says why.
static bool create(struct unpacking *job, struct archive_entry *entry, const char *name, int *fd)
{
	g_autofree char *path = g_strconcat(job->directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	const char *linked = archive_entry_hardlink(entry);
	g_autofree char *original = linked ? confined(linked, "") : NULL;
	// GNU tar stores a file that it is given twice as a hard link to itself.
	if (!g_strcmp0(original, name))
		return true;
	remove_earlier(job, name, path);
	mode_t type = archive_entry_filetype(entry);
	if (g_mkdir_with_parents(type == AE_IFDIR ? path : parent, 0700))
		return false;
	const char *target =
		original ? g_hash_table_lookup(job->links, original) : archive_entry_symlink(entry);
	if (target) {
		g_hash_table_insert(job->links, g_strdup(name), g_strdup(target));
		return true;
	}
	if (original) {
		g_autofree char *from = g_strconcat(job->directory, original, NULL);
		return !link(from, path);
	}
	if (type != AE_IFREG)
		return true;
	*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return *fd >= 0;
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
	int fd = -1, cause = create(job, entry, name, &fd) ? 0 : errno;
	scratch_unlock();
	if (fd < 0)
		return !cause || fail(error, "cannot unpack %s: %s", stored, g_strerror(cause));
	bool copied = copy_data(job, stored, fd, error);
	// Sample files record the times of their images.
	struct timespec times[2] = { { archive_entry_mtime(entry), 0 },
				     { archive_entry_mtime(entry), 0 } };
	futimens(fd, times);
	close(fd);
	return copied;
}

// A link's target, rewritten to climb no higher than the top and then only descend. It climbs no
// further than it must, so that it still holds where a directory below the top is the root.
static char *confined_target(const char *name, const char *stored)
{
	g_autofree char *parent = g_path_get_dirname(name);
	g_autofree char *inside = confined(stored, parent);
	return path_from(name, inside);
}

// Links come last, so that nothing is written through one.
static void make_links(const struct unpacking *job)
{
	GHashTableIter links;
	g_hash_table_iter_init(&links, job->links);
	for (void *name, *stored; g_hash_table_iter_next(&links, &name, &stored);) {
		g_autofree char *target = confined_target(name, stored);
		g_autofree char *path = g_strconcat(job->directory, name, NULL);
		scratch_lock();
		int refused = symlink(target, path); // a directory of that name stays
		(void)refused;
		scratch_unlock();
	}
}

static bool unpack_entries(struct unpacking *job, GError **error)
{
	if (archive_read_open(job->archive, job, NULL, read_block, NULL) != ARCHIVE_OK)
		return fail(error, "%s", archive_trouble(job));
	for (unsigned count = 0; !job->ended_early; count++) {
		struct archive_entry *entry;
		int status = archive_read_next_header(job->archive, &entry);
		if (status == ARCHIVE_EOF)
			return count || fail(error, "holds no data");
		job->ended_early = status != ARCHIVE_OK && status != ARCHIVE_WARN;
		if (job->ended_early)
			return count || fail(error, "%s", archive_trouble(job));
		if (count == MAX_ARCHIVE_ENTRIES)
			return fail(error, "holds more than the limit of %d entries",
				    MAX_ARCHIVE_ENTRIES);
		if (!unpack_entry(job, entry, error))
			return false;
	}
	return true;
}

const char *stream_unpack(Stream *stream, GError **error)
{
	g_autoptr(GHashTable) links =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct unpacking job = { .stream = stream,
				 .archive = archive_read_new(),
				 .directory = scratch_directory(error),
				 .links = links };
	archive_read_support_format_tar(job.archive);
	archive_read_support_format_zip(job.archive);
	if (stream_is_seekable(stream)) {
		stream_seek(stream, 0);
		archive_read_set_seek_callback(job.archive, seek);
	}
	bool done = job.directory && unpack_entries(&job, error);
	if (job.ended_early)
		stream_note_damage(stream, archive_trouble(&job));
	archive_read_free(job.archive);
	if (job.stream_failure) {
		g_clear_error(error);
		g_propagate_error(error, job.stream_failure);
		return NULL;
	}
	if (!done) {
		g_prefix_error(error, "%s: ", stream_name(stream));
		return NULL;
	}
	make_links(&job);
	// A tar ends before the checksum of its compression does.
	return stream_verify(stream, error) ? job.directory : NULL;
}
