// Counts the arcs of stacks. This is most of the work of a call graph.
#pragma once

#include "analysis/arcs.h"

// The unfinished set of all arcs in the scope's stacks and arc records. However often an arc recurs
// in a stack, it counts once. NULL if there are more than the limit allows.
Arcs *count_arcs(const Rows *rows, GError **error);
