// The command line of annotate, understood.
#pragma once

#include "../task.h"
#include "output/annotate.h"

typedef struct {
	struct annotation_style style;
	bool assembly;
	GPtrArray *functions;         // the arguments that name functions
	const char *output_directory; // NULL for standard output
	bool pages;                   // long output goes through the pager
} AnnotateRequest;

// Fills in the request, and completes the task's query and what it imports. The request borrows
// from the task.
bool annotate_request_parse(AnnotateRequest *request, Task *task, GError **error);
