// The command line of annotate, understood.
#pragma once

#include "../sources.h"
#include "output/annotate.h"

typedef struct {
	Options *options;
	Sources sources;
	struct query query;
	struct annotation_style style;
	bool assembly;
	const char *output_directory; // NULL for standard output
	bool pages;                   // long output goes through the pager
	GPtrArray *lists;             // the arrays that the query and the style borrow
} AnnotateRequest;

// Fills in a zeroed request; clear it whatever the outcome. If the options were `answered`, the
// rest stays empty.
bool annotate_request_parse(AnnotateRequest *request, int argc, const char **argv, GError **error);
void annotate_request_clear(AnnotateRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AnnotateRequest, annotate_request_clear)
