// A report's command line, understood.
#pragma once

#include "../sources.h"
#include "output/format.h"

typedef struct {
	Options *options;
	Sources sources;
	struct query query;
	struct style style;
	const struct format *format;
	const char *output; // NULL for standard output
	bool pages;         // long output goes through the pager
	double fail_above;  // NAN if not given
	GPtrArray *notices;
} Request;

// Fills in a zeroed request; clear it whatever the outcome. If the options were `answered`, the
// rest stays empty.
bool request_parse(Request *request, int argc, const char **argv, GError **error);
void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)
