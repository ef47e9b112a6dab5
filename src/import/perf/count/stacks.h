// Turns samples into stacks and branches on all threads, and counts them.
#pragma once

#include "../../common/truncated_stacks.h"
#include "../../common/waits.h"
#include "../history/history.h"
#include "block.h"

typedef struct Stacks Stacks;

Stacks *stacks_new(struct import *import, History *history);
void stacks_free(Stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

// Returns what gathers the waits of threads. It is NULL without --wall and --off-cpu.
Waits *stacks_waits(const Stacks *stacks);

// Keeps the user part of a call chain that its samples left for later.
void stacks_add_deferred(Stacks *stacks, int32_t tid, uint64_t time, struct cursor body);
// Forgets those that no sample from that time on can refer to.
void stacks_forget_deferred(Stacks *stacks, uint64_t time);
// Whether the sample's user part is deferred, and has not come yet.
bool stacks_awaits_deferred(const Stacks *stacks, const struct sample *sample);

// Takes over blocks, which other threads count while the caller goes on. `start` is the time of the
// first sample, and no block after these will hold anything before `horizon`.
void stacks_count(Stacks *stacks, const GPtrArray *blocks, uint64_t start, uint64_t horizon);
// Returns once all blocks are counted. Until then the recording, the deferred chains and what the
// history has applied must not change.
void stacks_finish_counting(Stacks *stacks);

// What could not be counted.
struct left_out {
	uint64_t malformed;
	uint64_t timeless; // sums of off-CPU time, which time: cannot place
	struct cuts cuts;
};

struct left_out stacks_left_out(const Stacks *stacks);
// Names everything, and moves it to the profile.
void stacks_commit(Stacks *stacks);
