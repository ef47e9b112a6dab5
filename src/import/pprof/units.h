// Which of a foreign pprof file's functions of one name are the same. Their source files tell
// namesakes apart, as with two `__init__` in Python. But a writer may also give one function an
// entry for each file that its lines were inlined from.
#pragma once

#include "base/interner.h"
#include "base/span.h"

// Names and files must be the profile's own strings.
typedef Interner PprofUnits;

PprofUnits *pprof_units_new(void);
// Notes an entry. `file` may be NULL.
void pprof_units_add(PprofUnits *units, const char *name, const char *file);
// After the last entry: the file that tells an entry's function from its namesakes, or NULL if its
// name alone must do.
const char *pprof_units_find(const PprofUnits *units, const char *name, const char *file);

bool pprof_is_mangled(struct span name);
