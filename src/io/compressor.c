#include "io/compressor.h"

#include "base/deflate.h"
#include "base/parallel.h"

#include <lzma.h>
#include <zstd.h>

enum { MEBIBYTE = 1 << 20, MOST_WAITING = 16 * MEBIBYTE };
// xz's usual level takes ten times as long, and saves about a tenth.
enum { GZIP_LEVEL = 5, XZ_LEVEL = 0 };

struct Compressor {
	enum compression compression;
	unsigned jobs;
	Writer *waiting, *out;
};

Compressor *compressor_new(int fd, enum compression compression, unsigned jobs)
{
	Compressor *compressor = g_new(Compressor, 1);
	*compressor = (Compressor){ compression, jobs, writer_new(-1), writer_new(fd) };
	return compressor;
}

void compressor_free(Compressor *compressor)
{
	writer_free(compressor->waiting);
	writer_free(compressor->out);
	g_free(compressor);
}

// These write a piece to `room`, which is ample, and return the size that it takes there.
static size_t write_gzip(struct span piece, uint8_t *room, size_t room_size)
{
	g_autoptr(GBytes) packed = deflate_whole(piece, AS_GZIP, GZIP_LEVEL);
	size_t size = MIN(g_bytes_get_size(packed), room_size);
	memcpy(room, g_bytes_get_data(packed, NULL), size);
	return size;
}

static size_t write_zstd(struct span piece, uint8_t *room, size_t room_size)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(context, room, room_size, piece.at, piece.size);
	ZSTD_freeCCtx(context);
	return ZSTD_isError(size) ? 0 : size;
}

// liblzma stores bytes as they are only in a block, so the stream around it is put together here.
static size_t store_in_xz(struct span piece, uint8_t *room, size_t room_size)
{
	lzma_stream_flags flags = { .check = LZMA_CHECK_CRC32 };
	lzma_block block = { .check = flags.check };
	lzma_index *index = lzma_index_init(NULL);
	size_t size = LZMA_STREAM_HEADER_SIZE;
	bool failed =
		lzma_stream_header_encode(&flags, room) ||
		lzma_block_uncomp_encode(&block, (const uint8_t *)piece.at, piece.size, room, &size,
					 room_size) ||
		lzma_index_append(index, NULL, lzma_block_unpadded_size(&block), piece.size) ||
		lzma_index_buffer_encode(index, room, &size, room_size);
	flags.backward_size = lzma_index_size(index);
	lzma_index_end(index, NULL);
	return failed || lzma_stream_footer_encode(&flags, room + size)
		       ? 0
		       : size + LZMA_STREAM_HEADER_SIZE;
}

// Debug files are compressed already, and xz is at its slowest on such bytes. zstd finds that out
// fifty times as fast.
static size_t write_xz(struct span piece, uint8_t *room, size_t room_size)
{
	enum { HOPELESS_PERCENT = 95 };
	if (write_zstd(piece, room, room_size) > piece.size * HOPELESS_PERCENT / 100)
		return store_in_xz(piece, room, room_size);
	size_t size = 0;
	return lzma_easy_buffer_encode(XZ_LEVEL, LZMA_CHECK_CRC32, NULL, (const uint8_t *)piece.at,
				       piece.size, room, &size, room_size)
		       ? 0
		       : size;
}

// A piece is several times as large as the distance over which its method looks for repeats.
static const struct method {
	size_t (*write)(struct span piece, uint8_t *room, size_t room_size);
	uint32_t piece_size;
} methods[] = {
	[COMPRESSION_NONE] = { NULL, MOST_WAITING },
	[COMPRESSION_GZIP] = { write_gzip, MEBIBYTE },
	[COMPRESSION_XZ] = { write_xz, MEBIBYTE },
	[COMPRESSION_ZSTD] = { write_zstd, 8 * MEBIBYTE },
};

static void put_piece(void *data, size_t index, Writer *out)
{
	const Compressor *compressor = data;
	const struct method *method = &methods[compressor->compression];
	size_t start = index * method->piece_size, ample = 2 * (size_t)method->piece_size;
	struct span piece = { compressor->waiting->data + start,
			      MIN(compressor->waiting->used - start, method->piece_size) };
	if (!method->write)
		return put_large(out, piece.at, piece.size);
	g_autofree uint8_t *room = g_malloc(ample);
	size_t size = method->write(piece, room, ample);
	if (!size)
		g_error("out of memory");
	put_large(out, room, size);
}

static void put_waiting(Compressor *compressor)
{
	size_t piece_size = methods[compressor->compression].piece_size;
	parallel_write(compressor->out, compressor->jobs,
		       (compressor->waiting->used + piece_size - 1) / piece_size, put_piece,
		       compressor);
	compressor->waiting->used = 0;
}

int compressor_put(Compressor *compressor, struct span bytes)
{
	while (bytes.size) {
		size_t size = MIN(bytes.size, MOST_WAITING - compressor->waiting->used);
		put_bytes(compressor->waiting, bytes.at, size);
		bytes = (struct span){ bytes.at + size, bytes.size - size };
		if (compressor->waiting->used == MOST_WAITING)
			put_waiting(compressor);
	}
	return compressor->out->failure;
}

int compressor_finish(Compressor *compressor)
{
	put_waiting(compressor);
	writer_flush(compressor->out);
	return compressor->out->failure;
}
