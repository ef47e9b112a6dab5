// From a report's options to its query.
#pragma once

#include "../options.h"
#include "analysis/query.h"

// Fills in all that the options alone decide. The query then owns its lists.
bool parse_query(struct query *query, const Options *options, GError **error);
void query_clear(struct query *query);
