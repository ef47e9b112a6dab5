// libzstd has threads of its own. For gzip and xz, the bytes are cut into pieces that are
// compressed side by side.
#include "io/compressor.h"

#include "base/parallel.h"

#include <libdeflate.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { PIECE_SIZE = 1 << 20, AMPLE_ROOM = 2 * PIECE_SIZE, MOST_PIECES = 16 };
// xz's usual level takes ten times as long, and saves a tenth or a fifth.
enum { GZIP_LEVEL = 4, XZ_LEVEL = 0 };
#define XZ_CHECK LZMA_CHECK_CRC32

struct Compressor {
	enum compression compression;
	unsigned jobs;
	Writer *waiting, *out;
	ZSTD_CCtx *zstd;
	lzma_index *xz_index;
	uint32_t gzip_checksum, gzip_size;
	uint64_t xz_sizes[MOST_PIECES]; // of the blocks that the waiting pieces have become
};

// The libraries fail only when memory runs out.
static void must(bool worked)
{
	if (!worked)
		g_error("out of memory");
}

Compressor *compressor_new(int fd, enum compression compression, unsigned jobs)
{
	Compressor *compressor = g_new(Compressor, 1);
	*compressor = (Compressor){ compression, jobs, writer_new(-1), .out = writer_new(fd) };
	if (compression == COMPRESSION_GZIP) {
		// The magic number and the method; no flags, time or hints; and Unix.
		put_bytes(compressor->out, "\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
	} else if (compression == COMPRESSION_XZ) {
		uint8_t header[LZMA_STREAM_HEADER_SIZE];
		must(!lzma_stream_header_encode(&(lzma_stream_flags){ .check = XZ_CHECK }, header));
		put_bytes(compressor->out, header, sizeof header);
		compressor->xz_index = lzma_index_init(NULL);
	} else if (compression == COMPRESSION_ZSTD) {
		compressor->zstd = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
		ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_nbWorkers, (int)jobs);
		ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_jobSize, 2 * PIECE_SIZE);
	}
	return compressor;
}

void compressor_free(Compressor *compressor)
{
	writer_free(compressor->waiting);
	writer_free(compressor->out);
	ZSTD_freeCCtx(compressor->zstd);
	lzma_index_end(compressor->xz_index, NULL);
	g_free(compressor);
}

// Writes blocks that end on a whole byte, none of which says that it is the last. Returns their
// size.
static size_t deflate_piece(struct span piece, uint8_t *room)
{
	enum { BARE_WINDOW = -MAX_WBITS, MEMORY_LEVEL = 8 };
	z_stream zip = { .next_in = (const Bytef *)piece.at, .avail_in = (uInt)piece.size };
	must(!deflateInit2(&zip, GZIP_LEVEL, Z_DEFLATED, BARE_WINDOW, MEMORY_LEVEL,
			   Z_DEFAULT_STRATEGY));
	zip.next_out = room;
	zip.avail_out = AMPLE_ROOM;
	deflate(&zip, Z_SYNC_FLUSH);
	deflateEnd(&zip);
	return zip.total_out;
}

// Debug files are compressed already, and xz is at its slowest on such bytes. zstd finds that out
// far sooner.
static bool is_hopeless(struct span piece, uint8_t *room)
{
	enum { HOPELESS_PERCENT = 95 };
	return ZSTD_compress(room, AMPLE_ROOM, piece.at, piece.size, 1) >
	       piece.size * HOPELESS_PERCENT / 100;
}

// Writes a block, and returns its size. *listed_size is what the index says of it.
static size_t xz_piece(struct span piece, uint8_t *room, uint64_t *listed_size)
{
	lzma_options_lzma options;
	must(!lzma_lzma_preset(&options, XZ_LEVEL));
	lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { LZMA_VLI_UNKNOWN, NULL } };
	lzma_block block = { .check = XZ_CHECK, .filters = filters };
	const uint8_t *bytes = (const uint8_t *)piece.at;
	size_t size = 0;
	must(is_hopeless(piece, room)
		     ? !lzma_block_uncomp_encode(&block, bytes, piece.size, room, &size, AMPLE_ROOM)
		     : !lzma_block_buffer_encode(&block, NULL, bytes, piece.size, room, &size,
						 AMPLE_ROOM));
	*listed_size = lzma_block_unpadded_size(&block);
	return size;
}

static struct span piece_at(const Compressor *compressor, size_t index)
{
	return (struct span){ compressor->waiting->data + index * PIECE_SIZE,
			      MIN(compressor->waiting->used - index * PIECE_SIZE, PIECE_SIZE) };
}

static void put_piece(void *data, size_t index, Writer *out)
{
	Compressor *compressor = data;
	struct span piece = piece_at(compressor, index);
	g_autofree uint8_t *room = g_malloc(AMPLE_ROOM);
	put_large(out, room,
		  compressor->compression == COMPRESSION_GZIP
			  ? deflate_piece(piece, room)
			  : xz_piece(piece, room, &compressor->xz_sizes[index]));
}

static void put_waiting(Compressor *compressor)
{
	size_t count = (compressor->waiting->used + PIECE_SIZE - 1) / PIECE_SIZE;
	parallel_write(compressor->out, compressor->jobs, count, put_piece, compressor);
	for (size_t i = 0; i < count && !compressor->out->failure; i++) {
		struct span piece = piece_at(compressor, i);
		if (compressor->xz_index) {
			must(!lzma_index_append(compressor->xz_index, NULL, compressor->xz_sizes[i],
						piece.size));
		} else {
			compressor->gzip_checksum =
				libdeflate_crc32(compressor->gzip_checksum, piece.at, piece.size);
			compressor->gzip_size += (uint32_t)piece.size;
		}
	}
	compressor->waiting->used = 0;
}

static void put_in_pieces(Compressor *compressor, struct span bytes)
{
	enum { PIECES_PER_JOB = 4 };
	size_t most = (size_t)MIN(PIECES_PER_JOB * compressor->jobs, MOST_PIECES) * PIECE_SIZE;
	while (bytes.size) {
		size_t size = MIN(bytes.size, most - compressor->waiting->used);
		put_bytes(compressor->waiting, bytes.at, size);
		bytes = span_skip(bytes, size);
		if (compressor->waiting->used == most)
			put_waiting(compressor);
	}
}

static void put_in_zstd(Compressor *compressor, struct span bytes, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { bytes.at, bytes.size, 0 };
	for (bool has_more = true; has_more;) {
		char block[1 << 16];
		ZSTD_outBuffer output = { block, sizeof block, 0 };
		size_t left = ZSTD_compressStream2(compressor->zstd, &output, &input, directive);
		must(!ZSTD_isError(left));
		put_bytes(compressor->out, block, output.pos);
		has_more = directive == ZSTD_e_end ? left > 0 : input.pos < input.size;
	}
}

int compressor_put(Compressor *compressor, struct span bytes)
{
	if (compressor->compression == COMPRESSION_NONE)
		put_bytes(compressor->out, bytes.at, bytes.size);
	else if (compressor->zstd)
		put_in_zstd(compressor, bytes, ZSTD_e_continue);
	else
		put_in_pieces(compressor, bytes);
	return compressor->out->failure;
}

static void finish_gzip(const Compressor *compressor)
{
	const uint32_t trailer[] = { GUINT32_TO_LE(compressor->gzip_checksum),
				     GUINT32_TO_LE(compressor->gzip_size) };
	put_bytes(compressor->out, "\x03\0", 2); // an empty block, which is the last
	put_bytes(compressor->out, trailer, sizeof trailer);
}

static void finish_xz(const Compressor *compressor)
{
	lzma_stream_flags flags = { .backward_size = lzma_index_size(compressor->xz_index),
				    .check = XZ_CHECK };
	g_autofree uint8_t *end = g_malloc(flags.backward_size + LZMA_STREAM_HEADER_SIZE);
	size_t size = 0;
	must(!lzma_index_buffer_encode(compressor->xz_index, end, &size, flags.backward_size) &&
	     !lzma_stream_footer_encode(&flags, end + size));
	put_bytes(compressor->out, end, size + LZMA_STREAM_HEADER_SIZE);
}

int compressor_finish(Compressor *compressor)
{
	put_waiting(compressor);
	if (compressor->compression == COMPRESSION_GZIP)
		finish_gzip(compressor);
	else if (compressor->compression == COMPRESSION_XZ)
		finish_xz(compressor);
	else if (compressor->compression == COMPRESSION_ZSTD)
		put_in_zstd(compressor, span_of(""), ZSTD_e_end);
	writer_flush(compressor->out);
	return compressor->out->failure;
}
