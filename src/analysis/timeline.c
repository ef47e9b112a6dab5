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

static bool counts(const Scope *scope, context_id context, bool is_activity)
{
	enum state state = label_state(profile_context(scope->profile, context)->labels);
	return is_of_side(scope, context, SIDE_MAIN) && !(is_activity && state > STATE_RUNNING);
}

// By context, the index of its slice, or NO_ID if it does not count. The caller frees it.
static uint32_t *slices_of_contexts(const Timeline *timeline, bool is_activity)
{
	const Profile *profile = timeline->scope->profile;
	const struct timeline_slice *first = (const struct timeline_slice *)timeline->slices->data;
	uint32_t *indexes = ids_new(profile->contexts->count);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct stretch counted = label_slice(profile_context(profile, id)->labels);
		const struct timeline_slice *slice = timeline_at(timeline, counted.start);
		if (slice && counted.end && counts(timeline->scope, id, is_activity))
			indexes[id] = (uint32_t)(slice - first);
	}
	return indexes;
}

static void add_frame(Timeline *timeline, uint32_t slice, const struct scan *scan, uint32_t frame)
{
	const Scope *scope = timeline->scope;
	symbol_id own = profile_location(scope->profile, scan->record.frames[frame])->symbol;
	symbol_id same = scope->identities->symbol_of[own];
	struct timeline_cell *cell =
		catalog_put(timeline->cells, (uint32_t[]){ slice, same == NO_ID ? own : same });
	cell->distance = cell->stamp ? MIN(cell->distance, frame) : frame;
	if (first_in_stack(&cell->stamp, scan->serial))
		amount_add(&cell->amount, scan->record.amount);
}

static void add_records(Timeline *timeline, bool is_activity)
{
	struct timeline_slice *slices = (struct timeline_slice *)timeline->slices->data;
	g_autofree uint32_t *slice_of = slices_of_contexts(timeline, is_activity);
	for (struct scan scan = scan_records(timeline->scope); scan_next(&scan);) {
		uint32_t slice = slice_of[scan.record.head.context], depth = scan.record.depth;
		if (slice == NO_ID || !has_samples_stack(&scan.record))
			continue;
		slices[slice].weight += scan.record.amount.weight;
		for (uint32_t frame = 0; frame < (is_activity ? depth : MIN(depth, 1)); frame++)
			add_frame(timeline, slice, &scan, frame);
	}
}

static Timeline *timeline_new(const Scope *scope, uint64_t length, bool is_activity)
{
	struct stretch times = profile_times(scope->profile, SIDES);
	Timeline *timeline = g_new(Timeline, 1);
	*timeline = (Timeline){ scope, times, length, array_of(struct timeline_slice),
				.cells = catalog_of(struct timeline_cell) };
	g_array_set_size(timeline->slices, (unsigned)count_slices(times, length));
	add_records(timeline, is_activity);
	for_each_in(struct timeline_slice, slice, timeline->slices) {
		slice->top = NO_ID;
		timeline->heaviest = MAX(timeline->heaviest, slice->weight);
	}
	return timeline;
}

// Ties go by name.
static bool is_top(const Profile *profile, const struct timeline_cell *cell,
		   const struct timeline_slice *slice)
{
	if (slice->top == NO_ID || cell->amount.weight != slice->top_weight)
		return slice->top == NO_ID || cell->amount.weight > slice->top_weight;
	return strcmp(profile_symbol(profile, cell->key.symbol)->shown,
		      profile_symbol(profile, slice->top)->shown) < 0;
}

Timeline *timeline_of_rows(const Scope *scope)
{
	Timeline *timeline = timeline_new(scope, scope->slice, false);
	for (uint32_t id = 0; id < timeline->cells->count; id++) {
		const struct timeline_cell *cell = catalog_at(timeline->cells, id);
		struct timeline_slice *slice =
			&g_array_index(timeline->slices, struct timeline_slice, cell->key.slice);
		if (is_top(scope->profile, cell, slice)) {
			slice->top = cell->key.symbol;
			slice->top_weight = cell->amount.weight;
		}
	}
	return timeline;
}

Timeline *timeline_of_activity(const Scope *scope)
{
	const Profile *profile = scope->profile;
	if (profile->runs->len > 1 || !profile_run(profile, 0)->has_times)
		return NULL;
	int64_t samples = 0;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		if (counts(scope, id, true))
			samples = add_counts(samples, profile->totals[id].samples.samples);
	}
	unsigned most = (unsigned)CLAMP(samples / SAMPLES_PER_SLICE, 1, SLICES_OF_SEARCH);
	Timeline *timeline = timeline_new(scope, profile_round_slice(profile, most), true);
	timeline->samples = samples;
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
