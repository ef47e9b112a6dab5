// A report's command line, understood.
#pragma once

#include "../task.h"
#include "output/format.h"

typedef struct {
	struct style style;
	const struct format *format;
	const char *output; // NULL for standard output
	bool pages;         // long output goes through the pager
	double fail_above;  // NAN if not given
} Request;

// Fills in a zeroed request, and completes the task's query and what it imports. The request
// borrows from the task.
bool request_parse(Request *request, Task *task, GError **error);
