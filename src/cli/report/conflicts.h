// No option is ignored in silence: each works with the others and with the format, or is refused.
#pragma once

#include "../options.h"
#include "output/format.h"

bool check_conflicts(const Options *options, const struct query *query, const struct format *format,
		     GError **error);
