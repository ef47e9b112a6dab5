#include "uses.h"

// Each thread marks the uses of its slice of the records in bytes of its own.
enum {
	MARK_SEEN = 1,
	MARK_KNOWN_SHIFT = 1,
	MARK_SAMPLED_SHIFT = 1 + SIDES,
	ALL_SIDES = (1 << SIDES) - 1
};

struct marking {
	const Rows *rows;
	unsigned slices;
	size_t width;
	uint8_t *marks; // by slice
};

static void mark_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct marking *marking = data;
	const Interner *records = scope_records(marking->rows->scope);
	uint8_t *restrict marks = marking->marks + index * marking->width;
	struct slice slice = slice_of(records->count, index, marking->slices);
	for (uint32_t id = slice.start; id < slice.end; id++) {
		struct record record = records_get(records, id);
		struct use use = use_in(marking->rows, &record);
		if (use.owner == NO_ID)
			continue;
		uint8_t mark = MARK_SEEN | use.known << MARK_KNOWN_SHIFT;
		marks[record.depth ? *record.frames : marking->width - 1] |=
			mark | use.sampled << MARK_SAMPLED_SHIFT;
		for (uint32_t i = 1; i < record.depth; i++)
			marks[record.frames[i]] |= mark;
	}
}

void find_uses_of_one_owner(const Rows *rows, struct use *uses)
{
	size_t width = (size_t)rows->scope->profile->locations->count + 1;
	unsigned slices = scope_record_slices(rows->scope);
	g_autofree uint8_t *marks = g_malloc0_n(slices, width);
	parallel_for(slices, slices, mark_slice, &(struct marking){ rows, slices, width, marks });
	for (size_t id = 0; id < width; id++) {
		uint8_t mark = 0;
		for (unsigned slice = 0; slice < slices; slice++)
			mark |= marks[slice * width + id];
		uses[id] = (struct use){ 0, mark >> MARK_SAMPLED_SHIFT,
					 mark >> MARK_KNOWN_SHIFT & ALL_SIDES, mark & MARK_SEEN };
	}
}
