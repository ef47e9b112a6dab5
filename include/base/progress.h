// A progress bar that appears after a second of work, with the time that has passed.
// All calls accept NULL, which shows nothing.
#pragma once

#include "base/base.h"

#include <stdio.h>

typedef struct Progress Progress;

Progress *progress_new(FILE *terminal);
void progress_free(Progress *progress); // erases the bar
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

// `task` must be a literal. With a total of 0 there is no bar, and `done` is shown as bytes so far
// if there are any.
void progress_set(Progress *progress, const char *task, uint64_t done, uint64_t total);
// Adds to what is done of that task. Any thread may call.
void progress_add(Progress *progress, uint64_t more);

// Erases whichever bar is shown, for a process that is about to end. A signal handler may call it.
void progress_erase(void);
