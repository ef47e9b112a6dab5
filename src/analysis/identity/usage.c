#include "matching.h"

#include "base/parallel.h"

static uint8_t *marks_new(uint32_t count, uint8_t mark)
{
	return memset(g_malloc(count + 1), mark, count);
}

struct marking {
	const Profile *profile;
	uint8_t *locations;
	unsigned slices;
};

static void mark_locations(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct marking *marking = data;
	const Profile *profile = marking->profile;
	struct slice slice = slice_of(profile->records->count, index, marking->slices);
	for (uint32_t id = slice.start; id < slice.end; id++) {
		struct record record = records_get(profile->records, id);
		uint8_t side = 1 << context_side(profile, record.head.context);
		// Only what is new is written, so that threads can share the cache lines.
		for (uint32_t i = 0; i < record.depth; i++) {
			uint8_t *marks = &marking->locations[record.frames[i]];
			if (G_UNLIKELY(!(__atomic_load_n(marks, __ATOMIC_RELAXED) & side)))
				__atomic_fetch_or(marks, side, __ATOMIC_RELAXED);
		}
	}
}

Usage usage_of(const Profile *profile, bool compares, unsigned jobs)
{
	uint8_t initial = compares ? 0 : ON_MAIN;
	Usage usage = { marks_new(profile->locations->count, initial),
			marks_new(profile->symbols->count, initial),
			marks_new(profile->images->count, initial),
			marks_new(profile->images->count, initial) };
	if (!compares)
		return usage;
	enum { RECORDS_PER_SLICE = 1 << 16 };
	unsigned slices = slices_for(jobs, profile->records->count, RECORDS_PER_SLICE);
	parallel_for(slices, slices, mark_locations,
		     &(struct marking){ profile, usage.locations, slices });
	for (location_id id = 0; id < profile->locations->count; id++) {
		usage.symbols[profile_location(profile, id)->symbol] |= usage.locations[id];
		usage.images[location_symbol(profile, id)->image] |= usage.locations[id];
	}
	for (context_id id = 0; id < profile->contexts->count; id++) {
		image_id application = profile_context(profile, id)->application;
		if (application != NO_ID && profile->totals[id].used)
			usage.applications[application] |= 1 << context_side(profile, id);
	}
	return usage;
}

void usage_clear(Usage *usage)
{
	g_free(usage->locations);
	g_free(usage->symbols);
	g_free(usage->images);
	g_free(usage->applications);
}
