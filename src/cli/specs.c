// Sorts the arguments into the specifications of one or two sides.
#include "request.h"

static bool add_argument(Spec *spec, const char *argument, GError **error)
{
	if (spec_tag_of(argument) != TAGS)
		return spec_add_tag(spec, argument, error);
	spec_add_value(spec, import_is_input(argument) ? TAG_INPUT : TAG_BARE_IMAGE, argument);
	return true;
}

enum group { COMMON, FIRST, SECOND, GROUPS };

// *braces says whether there were any.
static bool split_groups(const GPtrArray *arguments, GPtrArray *const groups[GROUPS], bool *braces,
			 GError **error)
{
	unsigned opened = 0;
	bool inside = false, fits = true;
	for (unsigned i = 0; fits && i < arguments->len; i++) {
		char *argument = arguments->pdata[i];
		bool both = !strcmp(argument, "{}"), opens = both || !strcmp(argument, "{");
		if (opens) {
			fits = !inside && opened++ < SECOND;
			inside = !both;
		} else if (!strcmp(argument, "}")) {
			fits = inside;
			inside = false;
		} else {
			g_ptr_array_add(groups[inside ? opened : COMMON], argument);
		}
	}
	*braces = opened > 0;
	return (fits && !inside && opened != FIRST) ||
	       fail(error,
		    "a comparison is written { OLD } { NEW }, with spaces around the braces");
}

static bool add_group(Spec *spec, const GPtrArray *group, GError **error)
{
	for (unsigned i = 0; i < group->len; i++) {
		if (!add_argument(spec, group->pdata[i], error))
			return false;
	}
	return true;
}

// The baseline is selected by the same tags, except those that choose among the main input's parts.
static bool add_baseline(Spec *spec, const GPtrArray *common, char **baselines, GError **error)
{
	bool names_input = false;
	for (char **at = baselines; *at; at++)
		names_input |= spec_tag_of(*at) == TAGS || spec_tag_of(*at) == TAG_ARCHIVE;
	if (!add_group(spec, common, error))
		return false;
	static const enum tag own[] = { TAG_INPUT, TAG_ARCHIVE, TAG_SESSION, TAG_SESSION_EXCLUDE };
	for (size_t i = 0; names_input && i < G_N_ELEMENTS(own); i++)
		g_ptr_array_set_size(spec->values[own[i]], 0);
	spec->report = 0;
	for (char **at = baselines; *at; at++) {
		if (spec_tag_of(*at) == TAGS)
			spec_add_value(spec, TAG_INPUT, *at);
		else if (!spec_add_tag(spec, *at, error))
			return false;
	}
	return true;
}

static bool check_standard_input(Spec *const specs[SIDES], GError **error)
{
	unsigned uses = 0;
	for (enum side side = 0; side < SIDES && specs[side]; side++) {
		const GPtrArray *inputs = specs[side]->values[TAG_INPUT];
		for (unsigned i = 0; i < inputs->len; i++)
			uses += !strcmp(inputs->pdata[i], "-");
	}
	return uses <= 1 || fail(error, "standard input can be read only once");
}

bool parse_specs(Request *request, GError **error)
{
	g_autoptr(GPtrArray) common = g_ptr_array_new();
	g_autoptr(GPtrArray) first = g_ptr_array_new();
	g_autoptr(GPtrArray) second = g_ptr_array_new();
	char **baselines = request->options.baselines;
	bool braces;
	if (!split_groups(request->options.arguments, (GPtrArray *const[]){ common, first, second },
			  &braces, error))
		return false;
	if (braces && baselines)
		return fail(error, "use either { } { } or --baseline, not both");
	request->query.comparison = braces      ? COMPARE_BRACES
				    : baselines ? COMPARE_BASELINE
						: COMPARE_NONE;
	Spec **specs = request->specs;
	for (enum side side = 0; side < (braces || baselines ? SIDES : 1); side++) {
		specs[side] = spec_new();
		specs[side]->exclude_dependent = request->options.exclude_dependent;
	}
	return add_group(specs[SIDE_MAIN], common, error) &&
	       add_group(specs[SIDE_MAIN], second, error) &&
	       (!braces || (add_group(specs[SIDE_BASELINE], common, error) &&
			    add_group(specs[SIDE_BASELINE], first, error))) &&
	       (!baselines || add_baseline(specs[SIDE_BASELINE], common, baselines, error)) &&
	       check_standard_input(specs, error);
}
