// Comparisons that are valid, but probably not what the user meant.
#pragma once

#include "../sources.h"
#include "analysis/scope.h"

// Adds a warning for each that applies to a --baseline.
void warn_of_pitfalls(const Sources *sources, const Scope *scope, GPtrArray *notices);
