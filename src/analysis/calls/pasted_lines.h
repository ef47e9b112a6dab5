// The calls that pasted reports state. A report lists a call under each of its ends, or under only
// one, so here a row's callers and its callees each come from a set of arcs of their own.
#pragma once

#include "analysis/arcs.h"

// These stand in place of a row, as the far end of an arc.
#define HIDDEN_LINES NO_ID    // what the lines that a block does not show add up to
#define SELF_LINE (NO_ID - 1) // marks the place of the [self] line among the callees

// Whether any report states calls.
bool has_pasted_lines(const Profile *profile);
// Adds each call that the reports state, once.
void add_pasted_arcs(Arcs *arcs);
// Adds the lines of all blocks in one direction, in the order in which the reports have them.
void add_pasted_lines(Arcs *arcs, enum direction direction);
