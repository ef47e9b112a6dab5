#include "io/stream.h"

#include "base/limits.h"
#include "base/writer.h"
#include "io/files.h"
#include "io/scratch.h"
#include "unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

struct Stream {
	char *name, *damage;
	int fd;
	struct stat status;
	struct archive *archive; // NULL once `fd` is read directly
	struct archive_entry *entry;
	uint64_t offset, size; // of direct reading
	GBytes *head;
	struct span pending; // of the head, not yet delivered
	bool ended, lines_end_in_cr;
};

static void note_damage(Stream *stream)
{
	stream->damage = g_strdup(archive_error_string(stream->archive) ?: "damaged data");
	stream->ended = true;
}

bool stream_is_archive(const Stream *stream)
{
	return stream->archive && stream->entry &&
	       archive_format(stream->archive) != ARCHIVE_FORMAT_RAW;
}

static bool start_reading(Stream *stream, GError **error)
{
	struct archive *archive = stream->archive = archive_read_new();
	// Named one by one: the other filters would run programs.
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	bool from_start = lseek(stream->fd, 0, SEEK_CUR) == 0;
	int status = archive_read_open_fd(archive, stream->fd, BLOCK_SIZE);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &stream->entry);
	if (status == ARCHIVE_EOF)
		return fail(error, "%s: holds no data", stream->name);
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return fail(error, "%s: %s", stream->name,
			    archive_error_string(archive) ?: "cannot be read");
	if (stream_is_archive(stream))
		return true;
	if (S_ISREG(stream->status.st_mode) && from_start && archive_filter_count(archive) == 1) {
		g_clear_pointer(&stream->archive, archive_read_free);
		stream->size = (uint64_t)stream->status.st_size;
	}

	g_autofree char *head = g_malloc(STREAM_HEAD_SIZE);
	ssize_t size = stream_read(stream, head, STREAM_HEAD_SIZE, error);
	if (size < 0)
		return false;
	stream->head = g_bytes_new_take(g_steal_pointer(&head), (size_t)size);
	stream->pending = span_of_bytes(stream->head);
	return true;
}

Stream *stream_open(const char *path, const char *name, GError **error)
{
	bool is_stdin = !strcmp(path, "-");
	g_autoptr(Stream) stream = g_new0(Stream, 1);
	stream->name = g_strdup(name ?: is_stdin ? "standard input" : path);
	stream->fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (stream->fd < 0 || fstat(stream->fd, &stream->status)) {
		(void)fail(error, "%s: %s", stream->name, g_strerror(errno));
		return NULL;
	}
	return start_reading(stream, error) ? g_steal_pointer(&stream) : NULL;
}

void stream_free(Stream *stream)
{
	g_clear_pointer(&stream->archive, archive_read_free);
	g_clear_pointer(&stream->head, g_bytes_unref);
	if (stream->fd >= 0)
		close(stream->fd);
	g_free(stream->damage);
	g_free(stream->name);
	g_free(stream);
}

const char *stream_name(const Stream *stream)
{
	return stream->name;
}

struct span stream_head(const Stream *stream)
{
	struct span head = stream->head ? span_of_bytes(stream->head) : span_of("");
	head.size = MIN(head.size, STREAM_HEAD_SIZE);
	return head;
}

const struct stat *stream_status(const Stream *stream)
{
	return S_ISREG(stream->status.st_mode) ? &stream->status : NULL;
}

const char *stream_damage(const Stream *stream)
{
	return stream->damage;
}

void stream_position(const Stream *stream, uint64_t *done, uint64_t *total)
{
	if (stream->archive) {
		*done = (uint64_t)archive_filter_bytes(stream->archive, -1);
		*total = stream_status(stream) ? (uint64_t)stream->status.st_size : 0;
	} else {
		*done = stream->offset;
		*total = stream->size;
	}
}

static ssize_t read_some(Stream *stream, char *buffer, size_t size, GError **error)
{
	if (stream->pending.size) {
		size = MIN(size, stream->pending.size);
		memcpy(buffer, stream->pending.at, size);
		stream->pending = span_skip(stream->pending, size);
		return (ssize_t)size;
	}
	if (stream->ended)
		return 0;
	if (stream->archive) {
		// In small steps: a failed call loses all that it had decoded.
		la_ssize_t got = archive_read_data(stream->archive, buffer, MIN(size, BLOCK_SIZE));
		if (got < 0)
			note_damage(stream);
		stream->ended = got <= 0;
		return MAX(got, 0);
	}
	if (stream->offset >= stream->size)
		return 0;
	ssize_t got = pread(stream->fd, buffer, MIN(size, stream->size - stream->offset),
			    (off_t)stream->offset);
	if (got <= 0) {
		(void)fail(error, "%s: %s", stream->name,
			   got ? g_strerror(errno) : "shrank while it was read");
		return -1;
	}
	stream->offset += (uint64_t)got;
	return got;
}

static void replace_returns(char *text, size_t size)
{
	for (char *at = text; (at = memchr(at, '\r', size - (size_t)(at - text)));)
		*at = '\n';
}

ssize_t stream_read(Stream *stream, void *buffer, size_t size, GError **error)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = read_some(stream, (char *)buffer + done, size - done, error);
		if (got < 0)
			return -1;
		if (!got)
			break;
		done += (size_t)got;
	}
	if (stream->lines_end_in_cr)
		replace_returns(buffer, done);
	return (ssize_t)done;
}

// Copies what remains to `out`, and its length to *size.
static bool drain(Stream *stream, Writer *out, uint64_t limit, uint64_t *size, GError **error)
{
	char buffer[BLOCK_SIZE];
	ssize_t got;
	for (*size = 0; (got = stream_read(stream, buffer, sizeof buffer, error)) > 0;) {
		*size += (uint64_t)got;
		if (MAX(*size, stream->size) > limit)
			return fail(error, "%s: larger than the limit of %" PRIu64 " bytes",
				    stream->name, limit);
		put_bytes(out, buffer, (size_t)got);
		if (out->failure)
			break;
	}
	return got >= 0;
}

GBytes *stream_read_all(Stream *stream, GError **error)
{
	g_autoptr(Writer) out = writer_new(-1);
	uint64_t size;
	if (!drain(stream, out, MAX_WHOLE_BYTES, &size, error))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&out->data), out->used);
}

bool stream_make_seekable(Stream *stream, uint64_t *size, GError **error)
{
	if (stream->archive) {
		int fd = scratch_anonymous_file(error);
		if (fd < 0)
			return false;
		g_autoptr(Writer) out = writer_new(fd);
		bool copied = drain(stream, out, MAX_UNPACKED_BYTES, size, error);
		writer_flush(out);
		g_clear_pointer(&stream->archive, archive_read_free);
		close(stream->fd);
		stream->fd = fd;
		stream->size = *size;
		if (!copied)
			return false;
		if (out->failure)
			return fail(error, "%s: cannot unpack into %s: %s", stream->name,
				    g_get_tmp_dir(), g_strerror(out->failure));
	}
	*size = stream->size;
	stream_seek(stream, 0);
	return true;
}

void stream_seek(Stream *stream, uint64_t offset)
{
	stream->pending.size = 0;
	stream->offset = offset;
	stream->ended = false;
}

bool stream_decode_text(Stream *stream, GError **error)
{
	struct span text = stream->pending;
	if (span_take(&text, "\xef\xbb\xbf")) {
		GBytes *rest = g_bytes_new(text.at, text.size);
		g_bytes_unref(stream->head);
		stream->head = rest;
	} else if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff")) {
		g_autoptr(GBytes) wide = stream_read_all(stream, error);
		if (!wide)
			return false;
		size_t size;
		text = span_of_bytes(wide);
		char *narrow = g_convert(text.at, (gssize)text.size, "UTF-8", "UTF-16", NULL, &size,
					 error);
		if (!narrow) {
			g_prefix_error(error, "%s: as UTF-16: ", stream->name);
			return false;
		}
		g_bytes_unref(stream->head);
		stream->head = g_bytes_new_take(narrow, size);
	}
	text = stream->pending = span_of_bytes(stream->head);
	stream->lines_end_in_cr = span_find(text, "\r") && !span_find(text, "\n");
	if (stream->lines_end_in_cr)
		replace_returns((char *)text.at, text.size);
	return true;
}

const char *stream_unpack(Stream *stream, GError **error)
{
	const char *directory = scratch_directory(error);
	if (directory &&
	    unpack_archive(stream->archive, stream->entry, directory, &stream->damage, error))
		return directory;
	g_prefix_error(error, "%s: ", stream->name);
	return NULL;
}
