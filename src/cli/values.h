// The values of options, as numbers and patterns. Errors name the option.
#pragma once

#include "options.h"

// A number from 0 to `most`, maybe with "%" behind it. If not given, *number stays as it is.
bool option_percent(const Options *options, const char *name, double most, double *number,
		    GError **error);

// A GRegex for each occurrence. The caller frees the array.
GPtrArray *option_patterns(const Options *options, const char *name, GError **error);
