// Everything that a formatter may print, worked out beforehand so that printing cannot fail.
#pragma once

#include "analysis/branches.h"
#include "analysis/breakdown.h"
#include "analysis/callgraph.h"
#include "analysis/gate.h"
#include "analysis/page_data.h"
#include "analysis/timeline.h"
#include "analysis/top_down.h"

// The parts that the query does not ask for are NULL.
typedef struct {
	Scope *scope;
	Table *table; // with the rows that the query asks for
	// A summary lists applications, each broken down into its images.
	Table *applications;
	Breakdown *images;
	Breakdown *details; // of `table`, into addresses
	CallGraph *graph;
	Branches *branches;
	Paths *paths; // also NULL if the profile has arcs, which are no stacks
	TopDown *top_down;
	Timeline *timeline; // of the rows if those are nothing but slices, or else of activity
	PageData *page_data;
	Gate *gate; // added by the caller under --fail-above, and freed with the view
} View;

// The profile and the query must outlive the view. Fails, saying what is missing and how to record
// it, if the profile lacks what the query needs.
View *view_new(const Profile *profile, const struct query *query, GPtrArray *notices,
	       GError **error);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)
