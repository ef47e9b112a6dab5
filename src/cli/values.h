// The values of options, as lists, choices, numbers and patterns. Errors name the option.
#pragma once

#include "options.h"

// The items of a list option; empty if it was not given. The caller frees the array.
GPtrArray *option_items(const Options *options, const char *name);

// The index of `value` among the words of `choices`. NULL leaves *index as it is.
bool choose(const char *option, const char *value, const char *choices, unsigned *index,
	    GError **error);

// The same for an option's own value.
bool option_choice(const Options *options, const char *name, const char *choices, unsigned *index,
		   GError **error);

// Adds to *set, for each item of a list option, the entry of `bits` for that choice.
bool option_choices(const Options *options, const char *name, const char *choices,
		    const unsigned *bits, unsigned *set, GError **error);

// A number from 0 to `most`, maybe with "%" behind it. If not given, *number stays as it is.
bool option_percent(const Options *options, const char *name, double most, double *number,
		    GError **error);

// A GRegex for each occurrence. The caller frees the array.
GPtrArray *option_patterns(const Options *options, const char *name, GError **error);
