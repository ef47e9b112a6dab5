// Turns a sample's addresses into the frames of a tally. Each counting thread has its own Frames.
#pragma once

#include "code_pages.h"
#include "cuts.h"
#include "history.h"

// Where a sample's addresses are looked up.
struct spaces {
	space_id user, generated, kernel;
	space_id before_exec; // as in struct moment
};

typedef struct Frames Frames;

// Stacks are counted in `cuts` as they are followed.
Frames *frames_new(const History *history, struct tally *tally, struct cuts *cuts);
void frames_free(Frames *frames);

// Returns the frame of one address.
uint32_t frame_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, uint64_t address);
// The same for many, whose waits for memory then overlap.
void frames_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, const uint64_t *addresses,
	       size_t count, uint32_t *found);
// The ends of branches have no mode, so this tries the process first, and then the kernel.
uint32_t frame_anywhere(Frames *frames, struct spaces spaces, uint64_t address);

// Returns the whole stack, leaf first, which is valid until the next call. `deferred` holds the
// user addresses that the sample's cookie stands for, or is NULL if none came.
const uint32_t *frames_of_sample(Frames *frames, struct spaces spaces, const struct attr *attr,
				 const struct sample *sample, const struct cursor *deferred,
				 uint32_t *depth);

// Whether a sample's call chain ends in a cookie for its user part.
bool sample_cookie(const struct sample *sample, uint64_t *cookie);
