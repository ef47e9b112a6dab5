#include "specs.h"

#include "import/import.h"
#include "io/scratch.h"

#include <glob.h>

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

// A value that names no file is a glob, which the shell left alone behind "--baseline=".
static bool add_baseline_inputs(Spec *spec, const char *value, GError **error)
{
	if (!*value)
		return fail(error, "--baseline needs an input");
	if (!strpbrk(value, "*?[") || g_file_test(value, G_FILE_TEST_EXISTS)) {
		spec_add_value(spec, TAG_INPUT, value);
		return true;
	}
	glob_t found;
	if (glob(value, GLOB_TILDE, NULL, &found))
		return fail(error, "--baseline: no file matches %s", value);
	for (size_t i = 0; i < found.gl_pathc; i++)
		spec_add_value(spec, TAG_INPUT, found.gl_pathv[i]);
	globfree(&found);
	return true;
}

// The baseline is selected by the same tags, except those that choose among the main input's parts.
static bool add_baseline(Spec *spec, const GPtrArray *common, const GPtrArray *baselines,
			 GError **error)
{
	bool names_input = false;
	for (unsigned i = 0; i < baselines->len; i++)
		names_input |= spec_tag_of(baselines->pdata[i]) == TAGS ||
			       spec_tag_of(baselines->pdata[i]) == TAG_ARCHIVE;
	if (!add_group(spec, common, error))
		return false;
	static const enum tag own[] = { TAG_INPUT, TAG_ARCHIVE, TAG_SESSION, TAG_SESSION_EXCLUDE };
	for (size_t i = 0; names_input && i < G_N_ELEMENTS(own); i++)
		g_ptr_array_set_size(spec->values[own[i]], 0);
	spec->report = 0;
	for (unsigned i = 0; i < baselines->len; i++)
		spec_drop_label(spec, baselines->pdata[i]);
	unsigned tags_seen = 0;
	for_each_pointer(const char, value, baselines) {
		enum tag tag = spec_tag_of(value);
		if (tag == TAG_ARCHIVE)
			spec_add_value(spec, tag, strchr(value, ':') + 1);
		else if (tag != TAGS && tag != TAG_LABEL && tags_seen >> tag & 1)
			return fail(
				error,
				"--baseline=%s: only inputs, archives and labels may be repeated",
				value);
		else if (!(tag == TAGS ? add_baseline_inputs : spec_add_tag)(spec, value, error))
			return false;
		tags_seen |= 1U << tag;
	}
	return true;
}

// Standard input is kept in a file if both sides are cut from it.
static bool share_standard_input(Spec *const specs[SIDES], GError **error)
{
	void **uses[SIDES] = { NULL, NULL };
	for (enum side side = 0; side < SIDES && specs[side]; side++) {
		const GPtrArray *inputs = specs[side]->values[TAG_INPUT];
		for (unsigned i = 0; i < inputs->len; i++) {
			if (strcmp(inputs->pdata[i], "-") != 0)
				continue;
			if (uses[side])
				return fail(error, "standard input can be read only once");
			uses[side] = &inputs->pdata[i];
		}
	}
	if (!uses[SIDE_MAIN] || !uses[SIDE_BASELINE])
		return true;
	g_autofree char *copy = scratch_save_input("-", error);
	for (enum side side = 0; copy && side < SIDES; side++) {
		g_free(*uses[side]);
		*uses[side] = g_strdup(copy);
	}
	return copy != NULL;
}

bool parse_specs(const Options *options, Spec *specs[SIDES], enum comparison *comparison,
		 GError **error)
{
	g_autoptr(GPtrArray) common = g_ptr_array_new();
	g_autoptr(GPtrArray) first = g_ptr_array_new();
	g_autoptr(GPtrArray) second = g_ptr_array_new();
	const GPtrArray *baselines = option_values(options, "baseline");
	bool braces;
	if (!split_groups(options->arguments, (GPtrArray *const[]){ common, first, second },
			  &braces, error))
		return false;
	if (braces && baselines->len)
		return fail(error, "use either { } { } or --baseline, not both");
	*comparison = braces ? COMPARE_BRACES : baselines->len ? COMPARE_BASELINE : COMPARE_NONE;
	for (enum side side = 0; side < (*comparison ? SIDES : 1); side++) {
		specs[side] = spec_new();
		specs[side]->exclude_dependent = option_given(options, "exclude-dependent");
	}
	return add_group(specs[SIDE_MAIN], common, error) &&
	       add_group(specs[SIDE_MAIN], second, error) &&
	       (!braces || (add_group(specs[SIDE_BASELINE], common, error) &&
			    add_group(specs[SIDE_BASELINE], first, error))) &&
	       (!baselines->len || add_baseline(specs[SIDE_BASELINE], common, baselines, error)) &&
	       share_standard_input(specs, error);
}
