// Comparisons that are valid, but probably not what the user meant.
#pragma once

#include "analysis/scope.h"

// Adds a warning for each that applies to a --baseline.
void warn_of_pitfalls(const Scope *scope, GPtrArray *notices);
