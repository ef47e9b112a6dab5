// Comparisons that are valid, but probably not what the user meant.
#pragma once

#include "analysis/scope.h"

// perf record keeps the file that it replaces as NAME.old, which a glob then finds beside NAME.
// This takes such inputs out, with a note.
void drop_backups(Spec *spec, GPtrArray *notices);

// Adds a warning for each that applies to a --baseline.
void warn_of_pitfalls(const Scope *scope, GPtrArray *notices);
