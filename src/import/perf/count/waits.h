// Works out how long threads were switched out. A sample of the scheduler's switch gives the stack
// with which a thread left the CPU, and a record of --switch-events tells when it came back. That
// may be any time later, so the waits are weighed only once the whole recording has been read.
// Those records tell of every wait, also of one that no sample was taken or kept for.
#pragma once

#include "../../common/tally.h"
#include "../format/recording.h"

typedef struct Waits Waits;

// Each of the tallies has a thread that counts into it.
Waits *waits_new(Tallies *tallies);
void waits_free(Waits *waits);

// Returns the index of the attr that tells of time off the CPU, or NO_ID.
uint32_t waits_attr(const Recording *recording);

bool waits_want(uint32_t type);
// For the reading thread: takes in such a record, whose trailer is cut off.
void waits_add_record(Waits *waits, uint32_t type, uint16_t misc, struct cursor body,
		      const struct sample *trailer);
// Whether the recording was made with --switch-events.
bool waits_have_switches(const Waits *waits);

// For a counting thread: notes each sample of a switch, whether or not the tags take it.
void waits_note_sampling(Waits *waits, unsigned tally, const struct sample *sample);
// Then, if they do: notes that the sample's thread left the CPU with that stack.
void waits_begin(Waits *waits, unsigned tally, const struct sample *sample,
		 const struct record *stack);

// Calls `begin` for each switch out that has no sample although `attr` was sampling, once all
// samples are counted. Only the thread, CPU and time of `at` are set. It should call
// waits_begin_unsampled(), unless tags leave the wait out.
void waits_find_unsampled(Waits *waits, const struct attr *attr,
			  void (*begin)(void *data, const struct sample *at), void *data);
// The stack's ids are those of the first tally.
void waits_begin_unsampled(Waits *waits, const struct sample *at, const struct record *stack);

// Adds each wait to its tally, as far as it lies within time:. The recording's first sample was at
// `start`, and its last record at `end`.
void waits_weigh(Waits *waits, struct import *import, const char *name, uint64_t start,
		 uint64_t end);
