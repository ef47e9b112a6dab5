// Everything that a formatter may print, worked out beforehand so that printing cannot fail.
#pragma once

#include "analysis/branches.h"
#include "analysis/callgraph.h"
#include "analysis/details.h"
#include "analysis/summary.h"
#include "analysis/tree.h"

// The parts that the query does not ask for are NULL.
typedef struct {
	Table *table;
	Summary *summary;
	Details *details;
	CallGraph *graph;
	Branches *branches;
	Paths *paths; // also NULL if the profile has arcs, which are no stacks
} View;

// Applies the query's filters to the profile, which must outlive the view. Fails, saying what is
// missing and how to record it, if the profile lacks what the query needs.
View *view_new(Profile *profile, const struct query *query, GPtrArray *notices, GError **error);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)
