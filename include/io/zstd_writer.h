// Compresses with zstd and adds its checksum, which libarchive 3.6 leaves out.
#pragma once

#include "base/span.h"

typedef struct ZstdWriter ZstdWriter;

// Borrows `fd`.
ZstdWriter *zstd_writer_new(int fd);
void zstd_writer_free(ZstdWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZstdWriter, zstd_writer_free)

// Both return 0, or the errno value of the first write that failed.
int zstd_writer_put(ZstdWriter *writer, struct span bytes);
int zstd_writer_finish(ZstdWriter *writer);
