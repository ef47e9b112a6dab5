#include "values.h"

bool option_percent(const Options *options, const char *name, double most, double *number,
		    GError **error)
{
	const char *value = option_value(options, name);
	if (!value)
		return true;
	char *end;
	*number = g_ascii_strtod(value, &end);
	return (end != value && (!*end || !strcmp(end, "%")) && *number >= 0 && *number <= most) ||
	       fail(error, "--%s: \"%s\" is not a number from 0 to %g", name, value, most);
}

GPtrArray *option_patterns(const Options *options, const char *name, GError **error)
{
	const GPtrArray *values = option_values(options, name);
	g_autoptr(GPtrArray) patterns =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	for (unsigned i = 0; i < values->len; i++) {
		// Not G_REGEX_OPTIMIZE: the compiled form has a small stack, which long names
		// overrun.
		GRegex *pattern = g_regex_new(values->pdata[i], 0, 0, error);
		if (!pattern) {
			g_prefix_error(error, "--%s: ", name);
			return NULL;
		}
		g_ptr_array_add(patterns, pattern);
	}
	return g_steal_pointer(&patterns);
}
