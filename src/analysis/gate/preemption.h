// Under --wall and --off-cpu, time in which threads were preempted tells of the machine's load and
// not of the program. While one thread is preempted, any number of the others may wait for it.
#pragma once

#include "runs.h"

// The growth of the judged costs without that time.
struct net_of_preemption {
	// If it held up no other thread, and if it held up all.
	double alone, with_others;
	struct difference difference; // its size is the less of the two
};

struct net_of_preemption net_of_preemption(const struct runs *runs, const double *costs);
