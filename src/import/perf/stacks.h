// Turns samples into stacks and branches on all threads, and counts them.
#pragma once

#include "../common/tally.h"
#include "base/parallel.h"
#include "cuts.h"
#include "history.h"
#include "waits.h"

// One sample of one event. Under leader sampling several share a record.
struct sample_ref {
	uint32_t offset; // of the record in its block
	uint32_t layout; // the attr that says what fields the record has
	uint32_t attr;   // the attr that the sample counts for
	uint64_t time;
	uint64_t period; // 0 if the record's own period holds
};

// Whole records, and the samples among them.
struct block {
	const uint8_t *data; // lies in `view` if there is one, or else in `room`
	uint8_t *room;       // NULL until it is needed
	GBytes *view;
	size_t size;
	struct sample_ref *samples;
	uint32_t sample_count, sample_room;
	uint64_t latest; // the time up to which history must be known
};

typedef struct Stacks Stacks;

Stacks *stacks_new(struct import *import, History *history);
void stacks_free(Stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

// Returns what gathers the waits of threads. It is NULL without --off-cpu.
Waits *stacks_waits(const Stacks *stacks);

// Keeps the user part of a call chain that its samples left for later.
void stacks_add_deferred(Stacks *stacks, int32_t tid, uint64_t time, struct cursor body);
// Forgets those that no sample from that time on can refer to.
void stacks_forget_deferred(Stacks *stacks, uint64_t time);
// Whether the sample's user part is deferred, and has not come yet.
bool stacks_awaits_deferred(const Stacks *stacks, const struct sample *sample);

// Starts counting. Until the loop is finished, the blocks, the recording, the deferred chains and
// what the history has applied must not change. `start` is the time of the first sample. A block's
// view is released once it is counted.
ParallelLoop *stacks_count(Stacks *stacks, struct block **blocks, size_t count, uint64_t start);

// With --off-cpu, after the last count: gives each wait without a sample an unknown stack.
void stacks_add_unsampled_waits(Stacks *stacks);

// What could not be counted.
struct left_out {
	uint64_t malformed;
	uint64_t timeless; // sums of off-CPU time, which time: cannot place
	struct cuts cuts;
};

struct left_out stacks_left_out(const Stacks *stacks);
// Names everything, and moves it to the profile.
bool stacks_commit(Stacks *stacks, GError **error);
