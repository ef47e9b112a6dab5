#include "timing.h"

bool timing_needs_last(const struct import *import, uint64_t first)
{
	return time_range_needs_last(import->spec->times, first);
}

void timing_begin(struct import *import, struct stamps stamps)
{
	import->taken = time_range_place(import->spec->times, stamps);
}

bool timing_end(struct import *import, struct stamps stamps, uint64_t lifetime, GError **error)
{
	struct run *run = profile_last_run(import->profile);
	uint64_t duration = MIN(stamps.last - MIN(stamps.first, stamps.last), LATEST_TIME);
	if (run->has_times && duration <= run->stamps.last - run->stamps.first)
		return true;
	run->has_times = true;
	run->stamps = (struct stamps){ stamps.last - duration, stamps.last };
	run->lifetime = lifetime;
	run->taken = stretch_overlap(import->taken, (struct stretch){ 0, duration + 1 });
	uint64_t slice = import->options->needs.slice;
	return !slice || count_slices(run->taken, slice) <= MAX_SLICES ||
	       fail(error, TOO_MANY_SLICES);
}

bool timing_is_required(const struct import *import)
{
	return spec_has(import->spec, TAG_TIME) || import->options->needs.required_keys & BY_TIME;
}

bool import_check_timeless(const struct import *import, const char *name, GError **error)
{
	return !timing_is_required(import) ||
	       fail(error,
		    "%s holds no sample times, which %s needs; `perf record -T` records them", name,
		    spec_has(import->spec, TAG_TIME) ? "time:" : "--by=time");
}

struct stretch timing_slice(const struct import *import, uint64_t time)
{
	const struct needs *needs = &import->options->needs;
	uint64_t so_far = time - MIN(time, import->taken.start);
	return slice_at(time, needs->slice ?: fine_slice(so_far, needs->most_slices));
}

char *timing_describe(const struct import *import)
{
	enum { MICROSECOND = 1000 };
	struct stamps longest = { 0, 0 };
	for_each_in(const struct run, run, import->profile->runs) {
		if (run->side == import->side &&
		    run->stamps.last - run->stamps.first >= longest.last - longest.first)
			longest = run->stamps;
	}
	g_autofree char *length = seconds_text(longest.last - longest.first, MICROSECOND);
	g_autofree char *stamps =
		stretch_text((struct stretch){ longest.first, longest.last }, MICROSECOND);
	g_autofree char *or_stamps = g_strdup_printf(", or time:%s in perf's stamps", stamps);
	return g_strdup_printf("the %s spans time:0-%s%s",
			       import->side == SIDE_MAIN ? "recording" : "baseline", length,
			       longest.first ? or_stamps : "");
}
