// The kernel takes several times longer to print /proc/kallsyms than we take to parse it. perf's
// build-id cache usually has a copy, but that may date from another boot.
#pragma once

#include "symbols/finder.h"

// Returns the cached listing of the kernel with that build-id if it has the same symbols for the
// kernel's own code as the listing at the path `running`, or else NULL. Its modules may differ.
Binary *kallsyms_open_copy(Finder *finder, const char *build_id, const char *running);
