#include "base/deflate.h"

#include <libdeflate.h>

GBytes *deflate_whole(struct span bytes, enum wrapping wrapping, int level)
{
	struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
	size_t size = libdeflate_gzip_compress_bound(deflater, bytes.size); // the larger of the two
	void *packed = g_malloc(size);
	size = (wrapping == AS_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
		deflater, bytes.at, bytes.size, packed, size);
	libdeflate_free_compressor(deflater);
	return g_bytes_new_take(packed, size);
}
