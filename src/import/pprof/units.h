// Which of a foreign pprof file's functions of one name are the same. Their source files tell
// namesakes apart, as with two `__init__` in Python. But a writer may also give one function an
// entry for each file that its lines were inlined from.
#pragma once

#include "model/profile.h"

// `symbols` are those of all entries, each with the entry's file as its unit. Afterwards a unit is
// the file that tells a function from its namesakes, or NULL if its name alone must do.
void pprof_settle_units(const GPtrArray *symbols);

bool pprof_is_mangled(struct span name);
