#include "values.h"

#include "model/spec.h"

GPtrArray *option_items(const Options *options, const char *name)
{
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	split_list(option_value(options, name) ?: "", items);
	return items;
}

bool choose(const char *option, const char *value, const char *choices, unsigned *index,
	    GError **error)
{
	struct span rest = span_of(choices), word;
	for (unsigned i = 0; value && (word = span_take_word(&rest)).size; i++) {
		if (span_is(word, value)) {
			*index = i;
			return true;
		}
	}
	return !value || fail(error, "--%s: \"%s\" is not one of: %s", option, value, choices);
}

bool option_choice(const Options *options, const char *name, const char *choices, unsigned *index,
		   GError **error)
{
	return choose(name, option_value(options, name), choices, index, error);
}

bool option_choices(const Options *options, const char *name, const char *choices,
		    const unsigned *bits, unsigned *set, GError **error)
{
	g_autoptr(GPtrArray) items = option_items(options, name);
	for (unsigned i = 0, index = 0; i < items->len; i++) {
		if (!choose(name, items->pdata[i], choices, &index, error))
			return false;
		*set |= bits[index];
	}
	return true;
}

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
