// Reads a file or pipe front to back, undoing any compression and checking its checksums.
#pragma once

#include "base/span.h"

typedef struct Decoder Decoder;

// Borrows `fd`. A failure shows at the first read.
Decoder *decoder_new(int fd);
void decoder_free(Decoder *decoder);

bool decoder_found_compression(const Decoder *decoder);
// How many bytes of the file have been read.
uint64_t decoder_position(const Decoder *decoder);

// Reads up to `size` bytes, and returns how many: 0 at the end, or -1 if the data is corrupt or
// cannot be read. Bytes delivered before a failure may be wrong. The error names no file.
ssize_t decoder_read(Decoder *decoder, void *buffer, size_t size, GError **error);
// Why the data ended early, or NULL. All that came before has been delivered.
const char *decoder_early_end(const Decoder *decoder);
