#include "pitfalls.h"

#include "base/notices.h"

// What the names of one series of runs have in common, such as "old/.data". The caller frees it.
static char *without_digits(const char *name)
{
	GString *rest = g_string_new(NULL);
	for (; *name; name++) {
		if (!g_ascii_isdigit(*name))
			g_string_append_c(rest, *name);
	}
	return g_string_free(rest, false);
}

static bool of_one_series(const char *a, const char *b)
{
	g_autofree char *a_rest = without_digits(a), *b_rest = without_digits(b);
	return !strcmp(a_rest, b_rest);
}

// After `--baseline old*`, the shell has made all but the first of those files new runs.
static void check_inputs(const GPtrArray *old, const GPtrArray *new, GPtrArray *notices)
{
	if (old->len + new->len <= SIDES)
		return;
	unsigned like_old = 0;
	for (unsigned i = 0; i < new->len; i++) {
		if (old->len != new->len &&
		    g_ptr_array_find_with_equal_func((GPtrArray *)old, new->pdata[i], g_str_equal,
						     NULL))
			add_notice(notices, WARNING "%s is on both sides of the comparison",
				   (char *)new->pdata[i]);
		like_old += old->len == 1 && of_one_series(old->pdata[0], new->pdata[i]);
	}
	if (like_old && like_old < new->len)
		add_notice(notices,
			   WARNING
			   "only %s is the baseline, and %u named like it count as new runs; "
			   "put a glob in quotes, as in --baseline='old/*'",
			   (char *)old->pdata[0], like_old);
}

void drop_backups(Spec *spec, GPtrArray *notices)
{
	GPtrArray *inputs = spec->values[TAG_INPUT];
	g_autoptr(GHashTable) backups =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for_each_pointer(const char, input, inputs)
		g_hash_table_add(backups, g_strconcat(input, ".old", NULL));
	for (unsigned i = inputs->len; i--;) {
		if (!g_hash_table_contains(backups, inputs->pdata[i]))
			continue;
		g_ptr_array_remove_index(inputs, i);
		add_notice(notices,
			   NOTE "a NAME.old beside a NAME is left out, as it is perf's backup");
	}
}

// The same tag on both sides, such as the second half, is meant to find a difference in length.
static bool last_equally_long(const Profile *profile, const Spec *old, const Spec *new)
{
	enum { PARTS_THAT_MATTER = 100 };
	if (!spec_has(old, TAG_TIME) || !spec_has(new, TAG_TIME))
		return spec_has(old, TAG_TIME) == spec_has(new, TAG_TIME);
	uint64_t a = stretch_length(profile_times(profile, SIDE_BASELINE));
	uint64_t b = stretch_length(profile_times(profile, SIDE_MAIN));
	return !strcmp(old->values[TAG_TIME]->pdata[0], new->values[TAG_TIME]->pdata[0]) ||
	       MAX(a, b) - MIN(a, b) <= a / PARTS_THAT_MATTER;
}

void warn_of_pitfalls(const Scope *scope, GPtrArray *notices)
{
	const Spec *old = scope->query->specs[SIDE_BASELINE], *new = scope->query->specs[SIDE_MAIN];
	if (scope->query->comparison != COMPARE_BASELINE)
		return;
	check_inputs(old->values[TAG_INPUT], new->values[TAG_INPUT], notices);
	if (scope->computation == COMPUTE_COST && !last_equally_long(scope->profile, old, new))
		add_notice(notices,
			   WARNING "the two sides are not stretches of one length, so their costs "
				   "differ for that alone; --compute=delta compares shares");
}
