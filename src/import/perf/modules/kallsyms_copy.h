// The kernel takes several times longer to print /proc/kallsyms than we take to parse it. perf's
// build-id cache usually has a copy, but that may date from another boot.
#pragma once

#include "symbols/finder.h"

// Returns the cached listing of the kernel with that build-id if it has the same symbols for the
// kernel's own code as the listing at the path `running`, or else NULL. Its modules may differ.
// The build-id may be NULL, and then there is no copy.
Binary *kallsyms_open_copy(Finder *finder, const char *build_id, const char *running);

// Has the finder open that copy, or else `running`, on a thread of its own. Whoever asks for the
// listing later finds it open, or waits for it. Both the finder and `running` must outlive this.
typedef struct KallsymsAhead KallsymsAhead;
KallsymsAhead *kallsyms_ahead_start(Finder *finder, const char *build_id, const char *running);
void kallsyms_ahead_finish(KallsymsAhead *ahead);
