// Writes a compressed file, with checksums, on several threads. It is one stream, since not every
// reader goes on to a second.
#pragma once

#include "base/span.h"

enum compression { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_XZ, COMPRESSION_ZSTD };

typedef struct Compressor Compressor;

// Borrows `fd`. What is written does not depend on `jobs`.
Compressor *compressor_new(int fd, enum compression compression, unsigned jobs);
void compressor_free(Compressor *compressor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compressor, compressor_free)

// Both return 0, or the errno value of the first write that failed.
int compressor_put(Compressor *compressor, struct span bytes);
int compressor_finish(Compressor *compressor);
