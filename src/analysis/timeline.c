#include "analysis/timeline.h"

#include "scan.h"

// Fewer samples than this in a slice say little of it.
enum { SAMPLES_PER_SLICE = 8 };

struct timeline_slice *timeline_at(const Timeline *timeline, uint64_t time)
{
	uint64_t index = time / timeline->length - timeline->times.start / timeline->length;
	return index < timeline->slices->len
		       ? &g_array_index(timeline->slices, struct timeline_slice, index)
		       : NULL;
}

bool timeline_counts(const Scope *scope, context_id context, bool only_running)
{
	return is_of_side(scope, context, SIDE_MAIN) &&
	       !(only_running &&
		 label_state(profile_context(scope->profile, context)->labels) > STATE_RUNNING);
}

symbol_id timeline_leaf(const Scope *scope, const struct record *stack)
{
	symbol_id own = profile_location(scope->profile, *stack->frames)->symbol;
	symbol_id same = scope->identities->symbol_of[own];
	return same == NO_ID ? own : same;
}

// By context, the index of its slice, or NO_ID if it does not count. The caller frees it.
static uint32_t *slices_of_contexts(const Timeline *timeline, bool only_running)
{
	const Profile *profile = timeline->scope->profile;
	uint32_t *indexes = ids_new(profile->contexts->count);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct labels labels = profile_context(profile, id)->labels;
		const struct timeline_slice *slice =
			timeline_at(timeline, label_slice(labels).start);
		if (slice && label_slice(labels).end &&
		    timeline_counts(timeline->scope, id, only_running))
			indexes[id] =
				(uint32_t)(slice - (struct timeline_slice *)timeline->slices->data);
	}
	return indexes;
}

static void add_records(Timeline *timeline, bool only_running)
{
	const Scope *scope = timeline->scope;
	struct timeline_slice *slices = (struct timeline_slice *)timeline->slices->data;
	g_autofree uint32_t *slice_of = slices_of_contexts(timeline, only_running);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		const struct record *record = &scan.record;
		uint32_t slice = slice_of[record->head.context];
		if (slice == NO_ID ||
		    (record->head.kind != RECORD_STACK && record->head.kind != RECORD_MOMENT))
			continue;
		amount_add(&slices[slice].amount, record->amount);
		if (!record->depth)
			continue;
		struct timeline_cell *cell = catalog_put(
			timeline->cells, (uint32_t[]){ slice, timeline_leaf(scope, record) });
		amount_add(&cell->amount, record->amount);
	}
}

bool timeline_outweighs(const Timeline *timeline, symbol_id one, double weight, symbol_id other,
			double other_weight)
{
	if (other == NO_ID || weight != other_weight)
		return other == NO_ID || weight > other_weight;
	const Profile *profile = timeline->scope->profile;
	return strcmp(profile_symbol(profile, one)->shown, profile_symbol(profile, other)->shown) <
	       0;
}

static void find_tops(Timeline *timeline)
{
	struct timeline_slice *slices = (struct timeline_slice *)timeline->slices->data;
	for_each_in(struct timeline_slice, slice, timeline->slices) {
		slice->top = NO_ID;
		timeline->heaviest = MAX(timeline->heaviest, slice->amount.weight);
	}
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		struct timeline_slice *slice = &slices[cell->key.slice];
		if (timeline_outweighs(timeline, cell->key.symbol, cell->amount.weight, slice->top,
				       slice->top_weight)) {
			slice->top = cell->key.symbol;
			slice->top_weight = cell->amount.weight;
		}
	}
}

static Timeline *timeline_new(const Scope *scope, uint64_t length, bool only_running)
{
	struct stretch times = profile_times(scope->profile, SIDES);
	Timeline *timeline = g_new(Timeline, 1);
	*timeline = (Timeline){ scope, times, length, array_of(struct timeline_slice),
				.cells = catalog_of(struct timeline_cell) };
	g_array_set_size(timeline->slices, (unsigned)count_slices(times, length));
	add_records(timeline, only_running);
	find_tops(timeline);
	return timeline;
}

Timeline *timeline_of_rows(const Scope *scope)
{
	return timeline_new(scope, scope->slice, false);
}

Timeline *timeline_of_activity(const Scope *scope)
{
	const Profile *profile = scope->profile;
	if (profile->runs->len > 1 || !profile_run(profile, 0)->has_times)
		return NULL;
	int64_t samples = 0;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		if (timeline_counts(scope, id, true))
			samples = add_counts(samples, profile->totals[id].samples.samples);
	}
	unsigned most = (unsigned)CLAMP(samples / SAMPLES_PER_SLICE, 1, SLICES_OF_SEARCH);
	Timeline *timeline = timeline_new(scope, profile_round_slice(profile, most), true);
	if (timeline->heaviest <= 0)
		g_clear_pointer(&timeline, timeline_free);
	return timeline;
}

void timeline_free(Timeline *timeline)
{
	g_array_unref(timeline->slices);
	catalog_free(timeline->cells);
	g_free(timeline);
}
