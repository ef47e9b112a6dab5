// Shows the bytes of a file where the system keeps them, which spares copying it. That counts most
// with stack copies, of which nearly all is never looked at.
#pragma once

#include "io/stream.h"

typedef struct Windows Windows;

// Returns NULL unless the stream is seekable. The stream must outlive the result.
Windows *windows_open(const Stream *stream);
void windows_free(Windows *windows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Windows, windows_free)

// Returns bytes of the file, which stay in memory until the caller releases them. The result is
// NULL if they cannot be mapped, and must be read instead. Offsets should ascend from call to call.
// If the file shrinks afterwards, touching what it has lost raises SIGBUS; see io/scratch.h.
GBytes *windows_view(Windows *windows, uint64_t offset, size_t size);
