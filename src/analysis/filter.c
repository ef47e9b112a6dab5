#include "filter.h"

enum { FOCUSED = 1, IGNORED = 2, HIDDEN = 4 };

static bool matches(const GRegex *pattern, const struct symbol *symbol)
{
	return pattern && g_regex_match(pattern, symbol->shown, 0, NULL);
}

static void filter_frames(Profile *profile, const struct query *query)
{
	g_autofree uint8_t *marks = g_new(uint8_t, profile->symbols->count + 1);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		marks[id] = (matches(query->focus, symbol) ? FOCUSED : 0) |
			    (matches(query->ignore, symbol) ? IGNORED : 0) |
			    (matches(query->hide, symbol) ? HIDDEN : 0);
	}
	g_autoptr(Interner) before = profile->records;
	g_autoptr(GArray) frames = array_of(location_id);
	profile->records = records_new();
	for (uint32_t id = 0; id < before->count; id++) {
		struct record record = records_get(before, id);
		location_id *kept = (location_id *)g_array_set_size(frames, record.depth)->data;
		unsigned seen = 0, depth = 0;
		for (uint32_t i = 0; i < record.depth; i++) {
			unsigned mark = marks[profile_location(profile, record.frames[i])->symbol];
			seen |= mark;
			if (!(mark & HIDDEN))
				kept[depth++] = record.frames[i];
		}
		// A sample whose frames are all hidden still counts in the total.
		if (seen & IGNORED || (query->focus && !(seen & FOCUSED)) ||
		    (record.head.kind != RECORD_STACK && depth < record.depth))
			continue;
		record.frames = kept;
		record.depth = depth;
		profile_add_record(profile, &record);
	}
}

static void weigh_by_samples(Profile *profile)
{
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind != RECORD_BRANCH && record.head.kind != RECORD_BLOCK)
			((struct amount *)interner_value(profile->records, id))->weight =
				(double)record.amount.samples;
	}
	for_each_in(struct event, event, profile->events) {
		event->period = event->period_varies ? 1 : event->period;
		event->period_varies = false;
		event->unit = NULL;
	}
}

void filter_profile(Profile *profile, const struct query *query)
{
	if (query->focus || query->ignore || query->hide)
		filter_frames(profile, query);
	if (query->by_samples)
		weigh_by_samples(profile);
}
