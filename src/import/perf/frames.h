// One thread's way from a sample's addresses to the frames of its tally.
#pragma once

#include "code_pages.h"
#include "history.h"

// Where a sample's addresses are looked up.
struct spaces {
	space_id user, kernel;
};

typedef struct Frames Frames;

Frames *frames_new(const History *history, struct tally *tally);
void frames_free(Frames *frames);

uint32_t frame_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, uint64_t address);
// Starts fetching what frame_at() will need for two user addresses. That takes two steps, so
// `sooner` should have been `later` before.
void frame_prefetch(const Frames *frames, struct spaces spaces, uint64_t sooner, uint64_t later);
// For the ends of branches, which have no mode: the process first, then the kernel.
uint32_t frame_anywhere(Frames *frames, struct spaces spaces, uint64_t address);

// The whole stack, leaf first, valid until the next call. `deferred` holds the user addresses that
// the sample's cookie stands for, if they came.
const uint32_t *frames_of_sample(Frames *frames, struct spaces spaces, const struct attr *attr,
				 const struct sample *sample, enum cpu_mode mode,
				 struct cursor deferred, uint32_t *depth);

// Whether a sample's call chain ends in a cookie for its user part.
bool sample_cookie(const struct sample *sample, uint64_t *cookie);
// Whether the event's stacks are copies to be unwound, and whether that can be done.
bool attr_copies_stacks(const struct attr *attr);
bool can_unwind(const Recording *recording, const struct attr *attr);
