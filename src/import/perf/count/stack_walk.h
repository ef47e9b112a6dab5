// Turns a sample's addresses into the frames of a tally. Each counting thread has its own Frames.
#pragma once

#include "../../common/truncated_stacks.h"
#include "../history/history.h"
#include "code_pages.h"

// Where a sample's addresses are looked up.
struct spaces {
	space_id user, generated, kernel;
	space_id before_exec; // as in struct moment
};

// Those of a process at a time. Cuts *times down to those for which the answer holds.
struct spaces spaces_at(const History *history, const struct moment *process, uint64_t time,
			struct time_span *times);
// An exec is recorded before it ends. Until it does, the kernel was entered at an address `pc` of
// the program before, and the sample's user frames are that program's. This returns its spaces
// then.
struct spaces spaces_of_entry(const Maps *maps, struct spaces spaces, uint64_t pc);

typedef struct Frames Frames;

// Stacks are counted in `cuts` as they are followed.
Frames *frames_new(const History *history, struct tally *tally, struct cuts *cuts);
void frames_free(Frames *frames);

// Returns the frame of one address.
uint32_t frame_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, uint64_t address);
// The same for many, whose waits for memory then overlap.
void frames_at(Frames *frames, struct spaces spaces, enum cpu_mode mode, const uint64_t *addresses,
	       size_t count, uint32_t *found);
// Whether the process has code mapped at an address.
bool is_user_code(Frames *frames, struct spaces spaces, uint64_t address);
// The ends of branches have no mode, so this tries the process first, and then the kernel.
enum cpu_mode mode_of_branch_end(Frames *frames, struct spaces spaces, uint64_t address);
// Returns the frame of such an end.
uint32_t frame_anywhere(Frames *frames, struct spaces spaces, uint64_t address);

// Returns the whole stack, leaf first, which is valid until the next call. `deferred` holds the
// user addresses that the sample's cookie stands for, or is NULL if none came.
const uint32_t *frames_of_sample(Frames *frames, struct spaces spaces, const struct attr *attr,
				 const struct sample *sample, const struct cursor *deferred,
				 uint32_t *depth);

// Sets `chain` to the user part of a call chain that gives the same stack without the sample's
// registers and its copy of the stack. It is left empty if those add nothing.
void frames_user_chain(Frames *frames, struct spaces spaces, const struct attr *attr,
		       const struct sample *sample, GArray *chain);

// Whether a sample's call chain ends in a cookie for its user part.
bool sample_cookie(const struct sample *sample, uint64_t *cookie);
