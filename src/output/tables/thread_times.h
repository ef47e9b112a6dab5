// The overview's table under --wall and --off-cpu: for each name of threads, the user's lines at
// which they spent their time, and what they did there. Idle threads then hide no others.
#pragma once

#include "my_spots.h"

typedef struct ThreadTimes ThreadTimes;

ThreadTimes *thread_times_new(MySpots *spots);
void thread_times_free(ThreadTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadTimes, thread_times_free)

// The titles, and then at most `most` lines. Each fits that width.
GPtrArray *thread_times_lines(const ThreadTimes *times, unsigned most, long width);
// A comm: tag for the threads that are listed first. NULL if there are no others, or else the
// caller frees it.
char *thread_times_first_tag(const ThreadTimes *times);
