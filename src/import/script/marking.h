// Which marks the lines of `perf script` text are, for --wall and --off-cpu. Their payers are
// unset.
#pragma once

#include "../common/marks.h"
#include "lines.h"

struct mark script_mark_of_sample(const struct script_header *header);
// For a line of the kind LINE_RECORD. If it is about another thread, *header becomes that one's.
struct mark script_mark_of_record(struct span line, struct script_header *header);

// What a line of sched:sched_switch says beyond its sample.
struct script_switch {
	bool is_preempted, is_last; // of the thread that leaves
	int32_t next;               // the thread that comes; ANY if the line does not say
};

struct script_switch script_switch_of(const struct script_header *header);
