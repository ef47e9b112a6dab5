#include "activity.h"

#include "../common/labels.h"
#include "../common/numbers.h"
#include "base/notices.h"
#include "hot_path.h"
#include "model/names.h"

#include <math.h>

enum { FEWEST_COLUMNS = 4, MOST_COLUMNS = 100, MOST_SPIKES = 2 };
enum { SHORTEST_WAITING_RUN = 100000000 }; // in nanoseconds

// With less of its stretch, the function of a spike would be lost among the usual work there.
#define MOST_OF_IT 0.5
// Cycles are taken for time at this rate. Few CPUs are so slow that a busy one would seem half
// idle.
#define CYCLES_PER_NANOSECOND 1.5

// The weight that a part of the recording has for each nanosecond.
static double rate_in(const Timeline *timeline, struct stretch part)
{
	double weight = 0;
	for (uint64_t i = 0; i < count_slices(part, timeline->length); i++) {
		struct stretch slice =
			slice_at(part.start + i * timeline->length, timeline->length);
		weight += timeline_at(timeline, slice.start)->weight *
			  (double)stretch_length(stretch_overlap(slice, part)) /
			  (double)stretch_length(stretch_overlap(slice, timeline->times));
	}
	return weight / (double)stretch_length(part);
}

static struct stretch part_of(struct stretch whole, uint64_t index, uint64_t count)
{
	uint64_t step = stretch_length(whole) / count;
	return (struct stretch){ whole.start + index * step,
				 index + 1 < count ? whole.start + (index + 1) * step : whole.end };
}

// NULL if there is no room for it, or it would have too few slices to show anything.
static char *chart_of(const Timeline *timeline, const struct spike *spike,
		      const struct style *style)
{
	static const char *const heights[] = { "\u00b7", "\u2581", "\u2582", "\u2583", "\u2584",
					       "\u2585", "\u2586", "\u2587", "\u2588" };
	struct number_text start = duration_text(timeline->times.start);
	struct number_text end = duration_text(timeline->times.end - 1);
	long count = MIN((long)style->width - (long)(strlen(start.text) + strlen(end.text)) - 2,
			 MOST_COLUMNS);
	if (MIN(count, timeline->slices->len) < FEWEST_COLUMNS)
		return NULL;
	double rates[MOST_COLUMNS], highest = 0;
	for (long i = 0; i < count; i++) {
		rates[i] =
			rate_in(timeline, part_of(timeline->times, (uint64_t)i, (uint64_t)count));
		highest = MAX(highest, rates[i]);
	}
	GString *chart = g_string_append_c(g_string_new(start.text), ' ');
	for (long i = 0; i < count; i++) {
		long height = lround(rates[i] / highest * (G_N_ELEMENTS(heights) - 1));
		struct stretch part = part_of(timeline->times, (uint64_t)i, (uint64_t)count);
		bool is_red = style->colour && spike &&
			      stretch_length(stretch_overlap(part, spike->stretch));
		g_string_append_printf(chart, is_red ? "\033[31m%s\033[0m" : "%s",
				       heights[rates[i] > 0 ? MAX(height, 1) : 0]);
	}
	g_string_append_printf(chart, " %s", end.text);
	return g_string_free(chart, false);
}

// The caller frees it.
static char *tag_of(const Timeline *timeline, const struct spike *spike)
{
	g_autofree char *range = stretch_text(spike->stretch, timeline->length);
	return g_strconcat("time:", range, NULL);
}

// The caller frees it.
static char *function_of(const View *view, const struct spike *spike)
{
	const char *shown = profile_symbol(view->scope->profile, spike->symbol)->shown;
	return short_name(shown) ?: g_strdup(shown);
}

static char *spike_line(const View *view, const struct spike *spike, long width)
{
	enum { LEAST_NAME = 12 };
	g_autofree char *tag = tag_of(view->timeline, spike);
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "Unlike the rest: %s, in ", tag);
	if (spike->symbol == NO_ID)
		return text_fitted(g_string_append(line, "which it ran less")->str, width);
	g_autofree char *end = spike->repeats
				       ? g_strdup_printf(" (and %u more like it)", spike->repeats)
				       : g_strdup("");
	g_autofree char *function = function_of(view, spike);
	g_autofree char *name =
		name_fitted(function, MAX(width - (long)(line->len + strlen(end)), LEAST_NAME));
	g_string_append_printf(line, "%s%s", name, end);
	return text_fitted(line->str, width);
}

static void lead_to(Activity *activity, const View *view, const struct spike *spike)
{
	activity->spike_tag = tag_of(view->timeline, spike);
	activity->is_lull = spike->symbol == NO_ID;
	// A second --focus would widen the first.
	if (activity->is_lull || spike->share >= MOST_OF_IT || has_any(view->scope->query->focus))
		return;
	g_autofree char *function = function_of(view, spike);
	g_autofree char *option = g_strconcat("--focus=", function, NULL);
	activity->spike_focus = shell_word(option);
}

static void describe_timeline(Activity *activity, const View *view, const struct style *style)
{
	g_autoptr(GArray) spikes = find_spikes(view->timeline);
	const struct spike *first = spikes->len ? (const struct spike *)spikes->data : NULL;
	char *chart = chart_of(view->timeline, first, style);
	if (chart)
		g_ptr_array_add(activity->lines, chart);
	for (unsigned i = 0; i < MIN(spikes->len, MOST_SPIKES) && !(i && first[i].is_minor); i++)
		g_ptr_array_add(activity->lines, spike_line(view, first + i, style->width));
	if (first)
		lead_to(activity, view, first);
}

// In nanoseconds; NAN if the event does not tell.
static double running_time(const struct event *event, double weight)
{
	if (!g_strcmp0(event->unit, UNIT_NANOSECONDS))
		return g_str_has_prefix(event->name, "cpu") || strstr(event->name, "clock") ? weight
											    : NAN;
	return strstr(event->name, "cycles") && !strstr(event->name, "stalled")
		       ? weight / CYCLES_PER_NANOSECOND
		       : NAN;
}

// Returns for how long the program lived if it ran for less than half of that, and else 0.
static uint64_t time_of_mostly_waiting(const View *view)
{
	const Scope *scope = view->scope;
	const Spec *spec = scope->query->specs[SIDE_MAIN];
	const struct run *run = profile_run(scope->profile, 0);
	if (scope->profile->runs->len > 1 || spec_selects_images(spec) ||
	    has_any(scope->query->focus) || has_any(scope->query->ignore) ||
	    scope->query->by_samples || spec_keys(spec) & (BY_CPU | BY_NAMED))
		return 0;
	uint64_t lived = spec_has(spec, TAG_TIME) ? stretch_length(run->taken) : run->lifetime;
	double ran = running_time(&scope_side(scope, 0, SIDE_MAIN)->event,
				  first_class_weight(view->table));
	return lived >= SHORTEST_WAITING_RUN && ran < (double)lived / 2 ? lived : 0;
}

Activity *activity_new(const View *view, const struct style *style)
{
	Activity *activity = g_new0(Activity, 1);
	activity->lines = g_ptr_array_new_with_free_func(g_free);
	if (view->timeline)
		describe_timeline(activity, view, style);
	uint64_t lived = style->asked & OFF_CPU ? 0 : time_of_mostly_waiting(view);
	if (!lived)
		return activity;
	const char *event = scope_side(view->scope, 0, SIDE_MAIN)->event.name;
	bool is_user_only = g_regex_match_simple("[:/][a-z]*u[a-zA-Z]*$", event, 0, 0);
	g_autofree char *line =
		g_strdup_printf("For most of %s it waited, or %s.", duration_text(lived).text,
				is_user_only ? "was in the kernel" : "got no CPU");
	g_ptr_array_add(activity->lines, text_fitted(line, style->width));
	activity->mostly_waits = true;
	return activity;
}

void activity_free(Activity *activity)
{
	g_ptr_array_unref(activity->lines);
	g_free(activity->spike_tag);
	g_free(activity->spike_focus);
	g_free(activity);
}
