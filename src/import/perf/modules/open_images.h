// Gives each image of a recording its file, when the image is first needed.
#pragma once

#include "recorded_images.h"

PerfImages *perf_images_new(struct import *import, const Recording *recording, const Stream *stream,
			    const char *directory, GError **error);
void perf_images_free(PerfImages *images);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfImages, perf_images_free)

// A file may be opened before the recording shows that it was replaced. Once all is read and
// opened, this takes the binary from each such module, whose sites of symbols then mean nothing.
void perf_images_drop_superseded(PerfImages *images);
