// Reads the profile for annotate, and finds out meanwhile what the names on the command line mean.
#pragma once

#include "request.h"

// Gives the task its profile and its view, in which some function has samples. An argument that
// names no image is taken for a function, and one that exists only inlined, or only as a caller, is
// found too.
bool read_for_annotation(Task *task, const AnnotateRequest *request, GError **error);
// Only makes the view, of a task that has its profile.
bool make_annotation_view(Task *task, const AnnotateRequest *request, GError **error);
