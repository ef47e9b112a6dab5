// Adds up the time of threads by stack, state and slice.
#pragma once

#include "importer.h"
#include "marks.h"

// How a stretch of a thread's time is known.
enum basis {
	BASIS_SAMPLE,
	BASIS_UNFINISHED_WAIT, // a sample too, but the wait outlasted the recording
	// The input states the time itself: the periods of a clock and of `perf record --off-cpu`.
	// Either all these count, or all the others.
	BASIS_PERIOD,
	// The rest have no stack.
	BASIS_RUN_WITHOUT_TICK,
	BASIS_UNSAMPLED_WAIT,
	BASIS_EARLY_WAIT,  // likewise, but it began before any switch was sampled
	BASIS_LIFE_RECORD, // the thread had not yet run
	BASIS_LOST_RECORD,
	BASES
};

// The key of a sum. Its bytes are compared, so it has no padding.
struct entry {
	struct payer payer;
	uint16_t state, basis;
	uint32_t kind; // RECORD_STACK or RECORD_MOMENT
	struct stretch slice;
};

struct ledger {
	const struct import *import;
	Interner *sums; // struct entry -> struct amount
	uint64_t first; // the stamp of the first sample; UINT64_MAX while none has come
};

// Time that lies in one slice, or that time: leaves out.
struct portion {
	struct stretch slice; // zeros where slices are not told apart
	uint64_t length;
	bool is_taken;
};

// Takes the first portion off the time between two stamps. False if none is left.
bool ledger_next_portion(const struct ledger *ledger, enum state state, struct stretch *stamps,
			 struct portion *portion);
void ledger_add(struct ledger *ledger, struct entry entry, struct portion portion, int64_t samples);
// Adds the time between two stamps as one wait, which is counted in the first slice that it has.
void ledger_add_wait(struct ledger *ledger, struct entry entry, struct stretch stamps);
// Counts a tick at that stamp, with that much time.
void ledger_add_tick(struct ledger *ledger, struct entry entry, uint64_t stamp, uint64_t length);
