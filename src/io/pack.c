#include "io/pack.h"

#include "base/limits.h"
#include "io/compressor.h"
#include "io/files.h"
#include "io/scratch.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

static const struct tar_kind {
	const char *ending;
	enum compression compression;
} tar_kinds[] = {
	{ ".tar", COMPRESSION_NONE },     { ".tar.gz", COMPRESSION_GZIP },
	{ ".tgz", COMPRESSION_GZIP },     { ".tar.xz", COMPRESSION_XZ },
	{ ".tar.zst", COMPRESSION_ZSTD },
};

static const struct tar_kind *tar_kind_of(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tar_kinds); i++) {
		if (g_str_has_suffix(path, tar_kinds[i].ending))
			return &tar_kinds[i];
	}
	return NULL;
}

bool pack_choose_format(Pack *pack, GError **error)
{
	pack->is_tar = tar_kind_of(pack->path) != NULL;
	return pack->is_tar ||
	       !g_regex_match_simple("\\.(zip|7z|gz|xz|zstd?|bz2|lz4|tbz2?|txz|tzst)$", pack->path,
				     G_REGEX_RAW, 0) ||
	       fail(error,
		    "%s: name a directory, or a file that ends in .tar, .tar.gz, .tar.xz or "
		    ".tar.zst",
		    pack->path);
}

static bool refuse_existing(const char *path, GError **error)
{
	return fail(error, "%s exists already; remove it first, or choose another name", path);
}

bool pack_check_path(const Pack *pack, GError **error)
{
	struct stat status;
	return lstat(pack->path, &status) ||
	       (pack->is_tar ? S_ISREG(status.st_mode) && !status.st_size
			     : is_directory(pack->path)) ||
	       refuse_existing(pack->path, error);
}

// The writing of one pack. libarchive takes the same entries for a tar and for a directory.
typedef struct {
	Pack *pack;
	struct archive *out;
	Compressor *compressor; // what `out` writes a tar through
	char *top;              // what goes before each place
	GHashTable *stored;     // a file -> the place of its first copy
	uint64_t total;
} Packing;

static void packing_clear(Packing *job)
{
	archive_write_free(job->out);
	g_clear_pointer(&job->compressor, compressor_free);
	g_free(job->top);
	g_hash_table_unref(job->stored);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packing, packing_clear)

static bool cannot_write(const Pack *pack, int cause, GError **error)
{
	return fail(error, "cannot write %s: %s", pack->path, g_strerror(cause));
}

static bool output_failed(const Packing *job, GError **error)
{
	int cause = archive_errno(job->out);
	return cause > 0 ? cannot_write(job->pack, cause, error)
			 : fail(error, "cannot write %s: %s", job->pack->path,
				archive_error_string(job->out) ?: "no cause is known");
}

typedef struct archive_entry Header;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, archive_entry_free)

static Header *header_new(const Packing *job, const char *place, mode_t mode, time_t time)
{
	Header *header = archive_entry_new();
	g_autofree char *path = g_strconcat(job->top, place, NULL);
	archive_entry_copy_pathname(header, path);
	archive_entry_set_mode(header, job->pack->is_private ? mode & ~(mode_t)077 : mode);
	archive_entry_set_mtime(header, time, 0);
	return header;
}

static bool write_header(Packing *job, Header *header, GError **error)
{
	job->total += (uint64_t)archive_entry_size(header);
	if (job->pack->is_tar && job->total > MAX_UNPACKED_BYTES)
		return fail(error,
			    "%s would unpack to more than the limit of %" PRIu64
			    " bytes; write a directory",
			    job->pack->path, (uint64_t)MAX_UNPACKED_BYTES);
	scratch_lock();
	int status = archive_write_header(job->out, header);
	scratch_unlock();
	return status == ARCHIVE_OK || output_failed(job, error);
}

static bool write_data(Packing *job, struct span data, GError **error)
{
	return !data.size ||
	       archive_write_data(job->out, data.at, data.size) == (ssize_t)data.size ||
	       output_failed(job, error);
}

static bool write_bytes(Packing *job, struct pack_entry *entry, Header *header, GBytes *bytes,
			GError **error)
{
	entry->size = g_bytes_get_size(bytes);
	archive_entry_set_size(header, (la_int64_t)entry->size);
	return write_header(job, header, error) && write_data(job, span_of_bytes(bytes), error);
}

static bool copy_data(Packing *job, const struct pack_entry *entry, int fd, GError **error)
{
	char block[BLOCK_SIZE];
	for (uint64_t left = entry->size; left;) {
		progress_set(job->pack->progress, "packing", job->total - left, 0);
		ssize_t got = read(fd, block, MIN(left, sizeof block));
		if (got <= 0)
			return fail(error, "%s: %s", entry->file,
				    got ? g_strerror(errno) : "shrank while it was read");
		if (!write_data(job, (struct span){ block, (size_t)got }, error))
			return false;
		left -= (uint64_t)got;
	}
	return true;
}

static bool write_open_file(Packing *job, struct pack_entry *entry, int fd,
			    const struct stat *status, GError **error)
{
	time_t time = entry->latest ? MIN(entry->latest, status->st_mtime) : status->st_mtime;
	g_autoptr(Header) header = header_new(
		job, entry->place, AE_IFREG | S_IRUSR | S_IWUSR | (status->st_mode & 0777), time);
	const char *first = g_hash_table_lookup(job->stored, entry->file);
	if (first) {
		g_autofree char *path = g_strconcat(job->top, first, NULL);
		archive_entry_copy_hardlink(header, path);
		return write_header(job, header, error);
	}
	g_hash_table_insert(job->stored, entry->file, entry->place);
	// Files under /proc claim to be empty.
	if (!status->st_size) {
		g_autoptr(GBytes) bytes = file_read(entry->file, error);
		return bytes && write_bytes(job, entry, header, bytes, error);
	}
	entry->size = (uint64_t)status->st_size;
	archive_entry_set_size(header, status->st_size);
	return write_header(job, header, error) && copy_data(job, entry, fd, error);
}

static bool write_entry(Packing *job, struct pack_entry *entry, GError **error)
{
	if (entry->bytes) {
		g_autoptr(Header) header =
			header_new(job, entry->place, AE_IFREG | 0644, time(NULL));
		return write_bytes(job, entry, header, entry->bytes, error);
	}
	if (entry->target) {
		g_autoptr(Header) header =
			header_new(job, entry->place, AE_IFLNK | 0777, time(NULL));
		g_autofree char *target = path_from(entry->place, entry->target);
		archive_entry_copy_symlink(header, target);
		return write_header(job, header, error);
	}
	struct stat status;
	int fd = file_open_regular(entry->file, &status, error);
	if (fd < 0)
		return false;
	bool done = write_open_file(job, entry, fd, &status, error);
	close(fd);
	return done;
}

static bool write_entries(Packing *job, GPtrArray *entries, GError **error)
{
	for (unsigned i = 0; i < entries->len; i++) {
		if (!write_entry(job, entries->pdata[i], error))
			return false;
	}
	return archive_write_close(job->out) == ARCHIVE_OK || output_failed(job, error);
}

// Returns the name of the one directory in a tar. The caller frees it.
static char *top_of_tar(const char *path)
{
	const char *name = base_name(path);
	size_t size = strlen(name) - strlen(tar_kind_of(name)->ending);
	return strspn(name, ".") >= size ? g_strdup("profile") : g_strndup(name, size);
}

static la_ssize_t compress(struct archive *archive, void *compressor, const void *bytes,
			   size_t size)
{
	int cause = compressor_put(compressor, (struct span){ bytes, size });
	if (cause)
		archive_set_error(archive, cause, "%s", g_strerror(cause));
	return cause ? -1 : (la_ssize_t)size;
}

// libarchive's own filters keep to one thread, and in version 3.6 leave out zstd's checksum.
static bool open_tar(Packing *job, int fd, GError **error)
{
	job->out = archive_write_new();
	// Unlike pax, GNU's format takes names as the bytes that they are.
	archive_write_set_format_gnutar(job->out);
	job->compressor =
		compressor_new(fd, tar_kind_of(job->pack->path)->compression, job->pack->jobs);
	return archive_write_open(job->out, job->compressor, NULL, compress, NULL) == ARCHIVE_OK ||
	       output_failed(job, error);
}

static bool finish_tar(const Packing *job, GError **error)
{
	int cause = compressor_finish(job->compressor);
	return !cause || cannot_write(job->pack, cause, error);
}

static bool write_tar(Packing *job, GPtrArray *entries, GError **error)
{
	Pack *pack = job->pack;
	const char *temporary;
	int fd = scratch_file_beside(pack->path, &temporary, error);
	if (fd < 0)
		return false;
	job->top = top_of_tar(pack->path);
	bool done = (!pack->is_private || !fchmod(fd, 0600) || cannot_write(pack, errno, error)) &&
		    open_tar(job, fd, error) && write_entries(job, entries, error) &&
		    finish_tar(job, error);
	// After a failure, libarchive may still write while it lets go of its buffers.
	g_clear_pointer(&job->out, archive_write_free);
	pack->size = (uint64_t)lseek(fd, 0, SEEK_CUR);
	if (close(fd) && done)
		return cannot_write(pack, errno, error);
	return done && pack_check_path(pack, error) &&
	       (!rename(temporary, pack->path) || cannot_write(pack, errno, error));
}

// Moves all that one directory holds into another, and takes it back if any of it cannot go.
static bool move_contents(const Pack *pack, const char *from, GError **error)
{
	g_autoptr(GPtrArray) names = directory_names(from);
	unsigned moved = 0;
	bool done = true;
	scratch_lock();
	while (done && moved < names->len) {
		g_autofree char *old = g_build_filename(from, names->pdata[moved], NULL);
		g_autofree char *new = g_build_filename(pack->path, names->pdata[moved], NULL);
		struct stat status;
		done = (lstat(new, &status) || refuse_existing(new, error)) &&
		       (!rename(old, new) || cannot_write(pack, errno, error));
		moved += done;
	}
	while (!done && moved--) {
		g_autofree char *old = g_build_filename(from, names->pdata[moved], NULL);
		g_autofree char *new = g_build_filename(pack->path, names->pdata[moved], NULL);
		(void)rename(new, old);
	}
	scratch_unlock();
	return done;
}

// Moves a tree over another. `scratch` takes the directories that give way.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the pack's places.
static bool renew(const Pack *pack, const char *from, const char *to, const char *scratch,
		  GError **error)
{
	g_autoptr(GPtrArray) names = directory_names(from);
	for_each_pointer(const char, name, names) {
		g_autofree char *new = g_build_filename(from, name, NULL);
		g_autofree char *old = g_build_filename(to, name, NULL);
		struct stat ours, theirs;
		bool is_tree = !lstat(new, &ours) && S_ISDIR(ours.st_mode) &&
			       !lstat(old, &theirs) && S_ISDIR(theirs.st_mode);
		if (is_tree && !g_str_has_suffix(to, pack->renewed)) {
			if (!renew(pack, new, old, scratch, error))
				return false;
			continue;
		}
		g_autofree char *aside = g_build_filename(scratch, "old-XXXXXX", NULL);
		if ((is_tree && (!g_mkdtemp(aside) || rename(old, aside))) || rename(new, old))
			return cannot_write(pack, errno, error);
	}
	return true;
}

// The files are gathered on the same file system first. A directory that exists is kept, as it may
// be a mount point or somebody's working directory.
static bool write_directory(Packing *job, const char *parent, GPtrArray *entries, GError **error)
{
	const Pack *pack = job->pack;
	bool exists = is_directory(pack->path);
	const char *scratch = scratch_directory_in(exists ? pack->path : parent, error);
	if (!scratch)
		return false;
	job->top = g_build_filename(scratch, "top", NULL);
	if (mkdir(job->top, pack->is_private ? 0700 : 0777))
		return cannot_write(pack, errno, error);
	job->out = archive_write_disk_new();
	archive_write_disk_set_options(job->out, ARCHIVE_EXTRACT_TIME);
	if (!write_entries(job, entries, error))
		return false;
	if (pack->renewed) {
		scratch_lock(); // A signal waits until all is in place.
		bool done = renew(pack, job->top, pack->path, scratch, error);
		scratch_unlock();
		return done;
	}
	return exists ? move_contents(pack, job->top, error)
		      : !rename(job->top, pack->path) || cannot_write(pack, errno, error);
}

bool pack_write(Pack *pack, GPtrArray *entries, GError **error)
{
	g_autofree char *path = g_strdup(pack->path);
	for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';)
		path[--size] = '\0';
	g_autofree char *parent = g_path_get_dirname(path);
	if (g_mkdir_with_parents(parent, 0777))
		return cannot_write(pack, errno, error);
	g_auto(Packing) job = { .pack = pack, .stored = g_hash_table_new(g_str_hash, g_str_equal) };
	return pack->is_tar ? write_tar(&job, entries, error)
			    : write_directory(&job, parent, entries, error);
}
