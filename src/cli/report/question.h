// The options that say what to work out, as a query.
#pragma once

#include "../options.h"
#include "output/format.h"

enum view_kind view_asked_for(const Options *options);
// Completes a query that the sources have been put into, with the parts that the format needs.
// Nothing changes it afterwards. Clear it whatever the outcome.
bool parse_query(struct query *query, const Options *options, const struct format *format,
		 GError **error);
void query_clear(struct query *query);
