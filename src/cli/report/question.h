// The options that say what to work out, as a query.
#pragma once

#include "../options.h"
#include "output/format.h"

// The words of --sort.
extern const struct choice sort_keys[];

enum view_kind view_asked_for(const Options *options);
// Completes a query that task_parse() has begun, with the parts that the format needs.
// Nothing changes it afterwards.
bool parse_query(struct query *query, const Options *options, const struct format *format,
		 GError **error);
