// What an input says of a thread at one time. Importers make marks; waits.h adds them up.
#pragma once

#include "model/labels.h"

enum mark_kind {
	// Records.
	MARK_LISTED, // the thread was there when the recording began; this has no time
	MARK_BORN,
	MARK_EXEC,
	MARK_EXITING,
	MARK_LEFT,    // it was switched out
	MARK_RESUMED, // it was switched in
	MARK_HANDED,  // likewise, but told by the tracepoint of the thread before it
	// Samples as it leaves the CPU.
	MARK_SWITCH_COUNTER,
	MARK_TRACEPOINT,
	// Samples while it runs, which are called ticks.
	MARK_CPU_CLOCK,
	MARK_TASK_CLOCK,
	MARK_CYCLES,
	// A sample of `perf record --off-cpu`, at the end of a wait as long as its period.
	MARK_WAITED,
	NO_MARK,
};

// Sets of kinds.
enum {
	SWITCH_RECORDS = 1 << MARK_LEFT | 1 << MARK_RESUMED,
	LIFE_RECORDS = 1 << MARK_LISTED | 1 << MARK_BORN | 1 << MARK_EXITING,
	SWITCH_SAMPLES = 1 << MARK_SWITCH_COUNTER | 1 << MARK_TRACEPOINT,
	CLOCK_TICKS = 1 << MARK_CPU_CLOCK | 1 << MARK_TASK_CLOCK,
	TICKS = CLOCK_TICKS | 1 << MARK_CYCLES,
	STATED_WAITS = 1 << MARK_WAITED,
};

static inline bool kind_in(enum mark_kind kind, unsigned kinds)
{
	return 1U << kind & kinds;
}

// The kind of an event's samples, by its name as perf prints it.
enum mark_kind mark_kind_of_event(struct span name);

// Whom time is charged to, by the ids of one tally.
struct payer {
	uint32_t tally;
	uint32_t context; // without state and slice; NO_ID if the tags leave it out
	uint32_t stack;   // see waits_add(); NO_ID if it is unknown
	uint32_t leaf;    // the stack's first frame, or NO_ID
};

struct mark {
	uint64_t time;   // a stamp; LATEST_TIME or more for a sum of waits, which has no time
	uint64_t period; // of a sample; 0 if it is not known
	int32_t pid, tid, cpu;
	struct payer payer;
	uint8_t kind;
	bool is_preempted;   // of a switch out
	bool is_system_wide; // of a switch record
	bool is_partial;     // of a clock that does not tick in the kernel, or only there
};
