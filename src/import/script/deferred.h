// Newer kernels can put off the user part of a call chain until the thread leaves the kernel. With
// --no-merge-callchains, perf then ends the sample's chain in a cookie, and prints the user frames
// later under the same cookie. This keeps both kinds of text until the input has been read.
#pragma once

#include "base/span.h"

// The symbol of the frame whose address is a cookie.
#define COOKIE_FRAME "(cookie)"

typedef struct Deferred Deferred;

Deferred *deferred_new(void);
void deferred_free(Deferred *deferred);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deferred, deferred_free)

// These two copy the text, and may be called on any thread. `sample` is its lines above the
// cookie, and `position` gives its order in the input.
void deferred_add_sample(Deferred *deferred, uint64_t cookie, uint64_t position,
			 struct span sample);
void deferred_add_frames(Deferred *deferred, uint64_t cookie, struct span frames);

// Calls `take` for each sample in order, with the text that perf prints by default.
void deferred_join(Deferred *deferred, void (*take)(void *data, struct span sample), void *data);
