// The data passes through a stack of layers, each of which pulls blocks from the one below it.
// libarchive undoes every compression but gzip, whose checksum it ignores; zlib undoes that.
#include "decoder.h"

#include <archive.h>
#include <errno.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define TRAILING_DATA "other data follows the compressed data"

enum { BLOCK_SIZE = 1 << 16, MOST_GZIP_LAYERS = 8, GZIP_WINDOW = MAX_WBITS + 16 };

struct layer {
	Decoder *decoder;
	struct layer *below;
	// Returns the next block, which is empty at the end and after a failure.
	struct span (*produce)(struct layer *layer);
	struct span unread; // what is left of the last block that it produced
	bool ended;

	struct archive *archive;
	struct span last_input;
	uint64_t input_size;

	z_stream zip;
	char *block;
};

struct Decoder {
	int fd;
	uint64_t position;
	struct layer *top;
	bool found_compression;
	char *early_end;
	GError *failure;
};

static struct span end_early(Decoder *decoder, const char *cause)
{
	decoder->early_end = decoder->early_end ?: g_strdup(cause);
	return span_of("");
}

static struct span end_corrupt(Decoder *decoder, const char *cause)
{
	if (!decoder->failure)
		(void)fail(&decoder->failure, "the compressed data is corrupt (%s)", cause);
	return span_of("");
}

static struct span peek(struct layer *layer)
{
	if (!layer->unread.size && !layer->ended) {
		layer->unread = layer->produce(layer);
		layer->ended = !layer->unread.size;
	}
	return layer->unread;
}

static struct span take(struct layer *layer, size_t most)
{
	struct span block = peek(layer);
	block.size = MIN(block.size, most);
	layer->unread = span_skip(layer->unread, block.size);
	return block;
}

static struct layer *add_layer(Decoder *decoder, struct span (*produce)(struct layer *))
{
	struct layer *layer = g_new(struct layer, 1);
	*layer = (struct layer){ .decoder = decoder,
				 .below = decoder->top,
				 .produce = produce,
				 .unread = span_of(""),
				 .block = g_malloc(BLOCK_SIZE) };
	return decoder->top = layer;
}

static struct span read_file(struct layer *layer)
{
	Decoder *decoder = layer->decoder;
	ssize_t size = read(decoder->fd, layer->block, BLOCK_SIZE);
	if (size < 0) {
		(void)fail(&decoder->failure, "%s", g_strerror(errno));
		return span_of("");
	}
	decoder->position += (uint64_t)size;
	return (struct span){ layer->block, (size_t)size };
}

// tar programs may pad what they have compressed with zeros.
static size_t count_padding(struct span bytes)
{
	size_t count = 0;
	while (count < bytes.size && !bytes.at[count])
		count++;
	return count;
}

// A gzip file is a series of members. Returns whether another one follows.
static bool find_gzip_member(struct layer *layer)
{
	for (size_t zeros; (zeros = count_padding(peek(layer->below)));)
		take(layer->below, zeros);
	struct span next = peek(layer->below);
	if (next.size && *next.at != *GZIP_MAGIC)
		end_early(layer->decoder, TRAILING_DATA);
	return next.size && *next.at == *GZIP_MAGIC;
}

static struct span read_gzip(struct layer *layer)
{
	z_stream *zip = &layer->zip;
	zip->next_out = (Bytef *)layer->block;
	zip->avail_out = BLOCK_SIZE;
	while (zip->avail_out) {
		bool between_members = !zip->total_in;
		if (between_members && !find_gzip_member(layer))
			break;
		struct span input = peek(layer->below);
		zip->next_in = (const Bytef *)input.at;
		zip->avail_in = (uInt)input.size;
		int status = inflate(zip, Z_NO_FLUSH);
		take(layer->below, input.size - zip->avail_in);
		if (status == Z_MEM_ERROR)
			g_error("out of memory");
		if (status == Z_BUF_ERROR) {
			end_early(layer->decoder, "truncated gzip input");
			break;
		}
		if (status == Z_STREAM_END)
			inflateReset(zip);
		else if (status != Z_OK)
			return end_corrupt(layer->decoder, zip->msg ?: "gzip");
	}
	return (struct span){ layer->block, BLOCK_SIZE - zip->avail_out };
}

static void add_gzip_layer(Decoder *decoder)
{
	if (inflateInit2(&add_layer(decoder, read_gzip)->zip, GZIP_WINDOW) != Z_OK)
		g_error("out of memory");
	decoder->found_compression = true;
}

static la_ssize_t feed_libarchive(struct archive *archive, void *data, const void **bytes)
{
	(void)archive;
	struct layer *layer = data;
	layer->last_input = take(layer->below, SIZE_MAX);
	layer->input_size += layer->last_input.size;
	*bytes = layer->last_input.at;
	return (la_ssize_t)layer->last_input.size;
}

// A decompressor that fails because it has run out of input has delivered nothing wrong.
static struct span end_by_libarchive(struct layer *layer)
{
	if (archive_errno(layer->archive) == ENOMEM)
		g_error("out of memory");
	const char *cause = archive_error_string(layer->archive) ?: "damaged data";
	return layer->below->ended ? end_early(layer->decoder, cause)
				   : end_corrupt(layer->decoder, cause);
}

static struct span read_libarchive(struct layer *layer)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	int status = archive_read_data_block(layer->archive, &bytes, &size, &offset);
	if (status == ARCHIVE_OK)
		return (struct span){ bytes, size };
	if (status != ARCHIVE_EOF)
		return end_by_libarchive(layer);
	// bzip2 and lz4 stop without a word at a part whose magic number is damaged.
	struct span rest = layer->last_input;
	uint64_t unused = layer->input_size - (uint64_t)archive_filter_bytes(layer->archive, -1);
	rest = span_skip(rest, rest.size - MIN(unused, rest.size));
	return count_padding(rest) < rest.size ? end_early(layer->decoder, TRAILING_DATA)
					       : span_of("");
}

// Data that is not compressed passes through this layer as it is.
static void add_libarchive_layer(Decoder *decoder)
{
	struct layer *layer = add_layer(decoder, read_libarchive);
	struct archive *archive = layer->archive = archive_read_new();
	// Named one by one: the other filters would run programs.
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	struct archive_entry *entry;
	int status = archive_read_open(archive, layer, NULL, feed_libarchive, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	decoder->found_compression |= archive_filter_count(archive) > 1;
	layer->ended = status != ARCHIVE_OK;
	if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
		end_by_libarchive(layer);
}

Decoder *decoder_new(int fd)
{
	Decoder *decoder = g_new0(Decoder, 1);
	decoder->fd = fd;
	add_layer(decoder, read_file);
	add_libarchive_layer(decoder);
	for (unsigned i = 0; i < MOST_GZIP_LAYERS && span_starts(peek(decoder->top), GZIP_MAGIC);
	     i++) {
		add_gzip_layer(decoder);
		add_libarchive_layer(decoder);
	}
	return decoder;
}

void decoder_free(Decoder *decoder)
{
	while (decoder->top) {
		struct layer *layer = decoder->top;
		decoder->top = layer->below;
		archive_read_free(layer->archive);
		if (layer->produce == read_gzip)
			inflateEnd(&layer->zip);
		g_free(layer->block);
		g_free(layer);
	}
	g_clear_error(&decoder->failure);
	g_free(decoder->early_end);
	g_free(decoder);
}

bool decoder_found_compression(const Decoder *decoder)
{
	return decoder->found_compression;
}

uint64_t decoder_position(const Decoder *decoder)
{
	return decoder->position;
}

ssize_t decoder_read(Decoder *decoder, void *buffer, size_t size, GError **error)
{
	struct span block = take(decoder->top, size);
	if (decoder->failure) {
		g_propagate_error(error, g_error_copy(decoder->failure));
		return -1;
	}
	memcpy(buffer, block.at, block.size);
	return (ssize_t)block.size;
}

const char *decoder_early_end(const Decoder *decoder)
{
	return decoder->early_end;
}
