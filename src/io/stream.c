#include "io/stream.h"

#include "base/limits.h"
#include "base/writer.h"
#include "decoder.h"
#include "io/files.h"
#include "io/scratch.h"
#include "io/used_files.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define UTF16_LE_MARK "\xff\xfe"
#define UTF16_BE_MARK "\xfe\xff"

enum { BLOCK_SIZE = 1 << 16 };

struct Stream {
	char *name, *damage;
	int fd;
	struct stat status;
	Decoder *decoder;      // NULL once `fd` is read directly
	uint64_t offset, size; // of direct reading
	GBytes *head;
	struct span pending; // of the head, not yet delivered
	bool lines_end_in_cr;
};

bool stream_is_archive(const Stream *stream)
{
	struct span head = stream_head(stream);
	struct archive *archive = archive_read_new();
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip_streamable(archive);
	bool recognized = archive_read_open_memory(archive, head.at, head.size) == ARCHIVE_OK;
	archive_read_free(archive);
	return recognized;
}

static void set_head(Stream *stream, char *bytes, size_t size)
{
	g_clear_pointer(&stream->head, g_bytes_unref);
	stream->head = g_bytes_new_take(bytes, size);
	stream->pending = span_of_bytes(stream->head);
}

// Makes the next bytes the head. A head that is not full tells importers that it is all there is.
static bool read_head(Stream *stream, GError **error)
{
	g_autofree char *head = g_malloc(STREAM_HEAD_SIZE);
	ssize_t size = stream_read(stream, head, STREAM_HEAD_SIZE, error);
	if (size >= 0)
		set_head(stream, g_steal_pointer(&head), (size_t)size);
	return size >= 0;
}

static bool start_reading(Stream *stream, GError **error)
{
	bool from_start = lseek(stream->fd, 0, SEEK_CUR) == 0;
	stream->decoder = decoder_new(stream->fd);
	if (!read_head(stream, error))
		return false;
	if (!stream->pending.size)
		return fail(error, "%s: %s", stream->name, stream->damage ?: "holds no data");
	if (S_ISREG(stream->status.st_mode) && from_start &&
	    !decoder_found_compression(stream->decoder)) {
		g_clear_pointer(&stream->decoder, decoder_free);
		stream->offset = stream->pending.size;
		stream->size = (uint64_t)stream->status.st_size;
	}
	return true;
}

static Stream *open_stream(const char *path, const char *name, GError **error)
{
	bool is_stdin = !strcmp(path, "-");
	g_autoptr(Stream) stream = g_new0(Stream, 1);
	stream->name = g_strdup(name ?: is_stdin ? "standard input" : path);
	stream->fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (stream->fd < 0 || fstat(stream->fd, &stream->status))
		return fail_null(error, "%s: %s", stream->name, g_strerror(errno));
	return start_reading(stream, error) ? g_steal_pointer(&stream) : NULL;
}

Stream *stream_open(const char *path, const char *name, GError **error)
{
	Stream *stream = open_stream(path, name, error);
	if (stream)
		used_files_add(&stream->status);
	return stream;
}

Stream *stream_peek(const char *path)
{
	return open_stream(path, NULL, NULL);
}

void stream_free(Stream *stream)
{
	g_clear_pointer(&stream->decoder, decoder_free);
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

void stream_note_damage(Stream *stream, const char *cause)
{
	stream->damage = stream->damage ?: g_strdup(cause);
}

void stream_position(const Stream *stream, uint64_t *done, uint64_t *total)
{
	if (stream->decoder) {
		*done = decoder_position(stream->decoder);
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
	if (stream->decoder) {
		ssize_t got = decoder_read(stream->decoder, buffer, size, error);
		if (got < 0)
			g_prefix_error(error, "%s: ", stream->name);
		if (!got)
			stream_note_damage(stream, decoder_early_end(stream->decoder));
		return got;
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

// Copies what remains to `out`, if there is one, and its length to *size.
static bool drain(Stream *stream, Writer *out, uint64_t limit, uint64_t *size, GError **error)
{
	char buffer[BLOCK_SIZE];
	ssize_t got;
	for (*size = 0; (got = stream_read(stream, buffer, sizeof buffer, error)) > 0;) {
		*size += (uint64_t)got;
		if (MAX(*size, stream->size) > limit)
			return fail(error, "%s: larger than the limit of %" PRIu64 " bytes",
				    stream->name, limit);
		if (!out)
			continue;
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
	if (stream->size <= MAX_WHOLE_BYTES)
		writer_make_room(out, (size_t)stream->size);
	if (!drain(stream, out, MAX_WHOLE_BYTES, &size, error))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&out->data), out->used);
}

bool stream_verify(Stream *stream, GError **error)
{
	uint64_t size;
	return !stream->decoder || !decoder_found_compression(stream->decoder) ||
	       drain(stream, NULL, MAX_UNPACKED_BYTES, &size, error);
}

bool stream_is_seekable(const Stream *stream)
{
	return !stream->decoder;
}

int stream_descriptor(const Stream *stream)
{
	return stream->fd;
}

bool stream_make_seekable(Stream *stream, uint64_t *size, GError **error)
{
	if (stream->decoder) {
		int fd = scratch_anonymous_file(error);
		if (fd < 0)
			return false;
		g_autoptr(Writer) out = writer_new(fd);
		bool copied = drain(stream, out, MAX_UNPACKED_BYTES, size, error);
		writer_flush(out);
		g_clear_pointer(&stream->decoder, decoder_free);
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
}

// Reads without moving on: from `skip` bytes further on, or if that is NULL, the end.
static GBytes *look_ahead(Stream *stream, const uint64_t *skip, size_t size, GError **error)
{
	uint64_t whole;
	if (stream->decoder && !stream_make_seekable(stream, &whole, error))
		return NULL;
	struct span pending = stream->pending;
	uint64_t offset = stream->offset;
	if (skip && *skip < pending.size)
		stream->pending = span_skip(pending, *skip);
	else if (skip)
		stream_seek(stream, offset + (*skip - pending.size));
	else if (stream->size - offset > size)
		stream_seek(stream, stream->size - size);
	size += skip ? 0 : stream->pending.size;
	g_autofree char *bytes = g_malloc(size);
	ssize_t got = stream_read(stream, bytes, size, error);
	stream->pending = pending;
	stream->offset = offset;
	return got < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&bytes), (size_t)got);
}

GBytes *stream_tail(Stream *stream, size_t size, GError **error)
{
	return look_ahead(stream, NULL, size, error);
}

GBytes *stream_part(Stream *stream, uint64_t skip, size_t size, GError **error)
{
	return look_ahead(stream, &skip, size, error);
}

bool stream_decode_text(Stream *stream, GError **error)
{
	struct span text = stream->pending;
	if (span_take(&stream->pending, UTF8_MARK)) {
		if (!read_head(stream, error))
			return false;
	} else if (span_starts(text, UTF16_LE_MARK) || span_starts(text, UTF16_BE_MARK)) {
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
		set_head(stream, narrow, size);
	}
	text = stream->pending;
	stream->lines_end_in_cr = span_find(text, "\r") && !span_find(text, "\n");
	if (stream->lines_end_in_cr)
		replace_returns((char *)text.at, text.size);
	return true;
}
