// An input that the user named: a file, a pipe or "-", compressed or not, read front to back.
#pragma once

#include "base/span.h"

#include <sys/stat.h>

enum { STREAM_HEAD_SIZE = 1 << 16 };

typedef struct Stream Stream;

// Messages call it `name`; if that is NULL, by its path.
Stream *stream_open(const char *path, const char *name, GError **error);
// The same, to learn what kind of file it is. That does not make it a used file; see used_files.h.
Stream *stream_peek(const char *path);
void stream_free(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

const char *stream_name(const Stream *stream);
// The first STREAM_HEAD_SIZE bytes after decompression, which reading will still deliver.
struct span stream_head(const Stream *stream);
// Of the file as stored; NULL for a pipe.
const struct stat *stream_status(const Stream *stream);
// How much of the stored file has been read, and its size (0 for a pipe).
void stream_position(const Stream *stream, uint64_t *done, uint64_t *total);

// Fills the buffer, unless the input ends first. Returns the number of bytes, or -1. Compressed
// data that is corrupt may show only at its end; see stream_verify().
ssize_t stream_read(Stream *stream, void *buffer, size_t size, GError **error);
// All that remains, refused past MAX_WHOLE_BYTES.
GBytes *stream_read_all(Stream *stream, GError **error);
// Reads what remains of a compressed input, and fails if any of it was corrupt.
bool stream_verify(Stream *stream, GError **error);
// Why a compressed input ended early, or NULL. What came before was delivered.
const char *stream_damage(const Stream *stream);
// For a reader that finds the contents to end early. The first cause is kept.
void stream_note_damage(Stream *stream, const char *cause);

// Makes an unread stream seekable, through a temporary file unless it is a plain file.
// Its size goes to *size.
bool stream_make_seekable(Stream *stream, uint64_t *size, GError **error);
bool stream_is_seekable(const Stream *stream);
// The file whose bytes a seekable stream delivers. The stream owns the descriptor.
int stream_descriptor(const Stream *stream);
void stream_seek(Stream *stream, uint64_t offset);

// For an unread stream of text: at least its last `size` bytes, which reading will still deliver.
GBytes *stream_tail(Stream *stream, size_t size, GError **error);
// The same for up to `size` bytes that come `skip` bytes after its start.
GBytes *stream_part(Stream *stream, uint64_t skip, size_t size, GError **error);

// For an unread stream of text: UTF-16 with a byte order mark is read as UTF-8, a mark is dropped,
// and lines that end in CR alone end in LF. stream_head() then shows the result.
bool stream_decode_text(Stream *stream, GError **error);

// Whether it is a tar or zip, for stream_unpack().
bool stream_is_archive(const Stream *stream);
