#include "io/zstd_writer.h"

#include "base/writer.h"

#include <zstd.h>

struct ZstdWriter {
	ZSTD_CCtx *context;
	Writer *out;
};

ZstdWriter *zstd_writer_new(int fd)
{
	ZstdWriter *writer = g_new(ZstdWriter, 1);
	*writer = (ZstdWriter){ ZSTD_createCCtx(), writer_new(fd) };
	ZSTD_CCtx_setParameter(writer->context, ZSTD_c_checksumFlag, 1);
	return writer;
}

void zstd_writer_free(ZstdWriter *writer)
{
	ZSTD_freeCCtx(writer->context);
	writer_free(writer->out);
	g_free(writer);
}

// Returns whether zstd holds more output.
static bool compress_some(ZstdWriter *writer, ZSTD_inBuffer *input, ZSTD_EndDirective directive)
{
	char block[1 << 16];
	ZSTD_outBuffer output = { block, sizeof block, 0 };
	size_t left = ZSTD_compressStream2(writer->context, &output, input, directive);
	if (ZSTD_isError(left))
		g_error("zstd: %s", ZSTD_getErrorName(left));
	put_bytes(writer->out, block, output.pos);
	return left > 0;
}

int zstd_writer_put(ZstdWriter *writer, struct span bytes)
{
	for (ZSTD_inBuffer input = { bytes.at, bytes.size, 0 }; input.pos < input.size;)
		compress_some(writer, &input, ZSTD_e_continue);
	return writer->out->failure;
}

int zstd_writer_finish(ZstdWriter *writer)
{
	while (compress_some(writer, &(ZSTD_inBuffer){ 0 }, ZSTD_e_end))
		continue;
	writer_flush(writer->out);
	return writer->out->failure;
}
