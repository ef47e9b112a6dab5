// What the overview says of time: a chart, the stretches that are unlike the rest, and whether the
// program mostly waited.
#pragma once

#include "output/format.h"

typedef struct {
	GPtrArray *lines;  // each fits the screen
	char *spike_tag;   // such as "time:6.0-6.1", for the first of those stretches; or NULL
	char *spike_focus; // an option that keeps only its function, for a shell; or NULL
	bool is_lull, mostly_waits;
} Activity;

Activity *activity_new(const View *view, const struct style *style);
void activity_free(Activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)
