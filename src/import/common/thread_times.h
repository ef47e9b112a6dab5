// Follows each thread from mark to mark, and charges all of its time to some stack.
//
// A wait goes to the sample with which the thread left the CPU. The switches also tell how long it
// ran, and that time goes to its next tick, so the sum is right however seldom the timer ticks.
#pragma once

#include "time_ledger.h"

struct threads {
	struct ledger *ledger;
	Interner *by_id;
	Interner *sampled_cpus; // those on which a switch was sampled, and ANY
	uint64_t start;         // the stamp of the first mark
	enum mark_kind clock;   // of the first tick of a clock; two would count time twice

	// What the marks so far were like.
	unsigned kinds;
	bool is_system_wide;
	bool skips_switches;     // a sample stood for more than one
	uint64_t waits, lost;    // how many began, and of how many the end is missing
	double ended, lost_time; // in nanoseconds, whatever the tags take
	uint64_t stated,
		sums; // samples of any stated time, and those left out as they have no time
};

void threads_init(struct threads *threads, struct ledger *ledger);
void threads_clear(struct threads *threads);

// Marks must come in order of time. One that is late counts as if it had come just now.
void threads_take(struct threads *threads, const struct mark *mark);
// The recording ends at that stamp.
void threads_finish(struct threads *threads, uint64_t end);
