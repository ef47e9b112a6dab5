#include "base/slots.h"

#include "base/pages.h"

enum { FEWEST_SLOTS = 16 };

static struct slots slots_of(size_t count)
{
	return (struct slots){ pages_new(count * sizeof(struct slot)), count, 0 };
}

struct slots slots_new(void)
{
	return slots_of(FEWEST_SLOTS);
}

void slots_clear(struct slots *slots)
{
	pages_free(slots->each, slots->count * sizeof *slots->each);
	*slots = (struct slots){ 0 };
}

void slots_reset(struct slots *slots, size_t ids)
{
	slots_clear(slots);
	*slots = slots_of(MAX(FEWEST_SLOTS, 2 * ids));
}

void slots_insert(struct slots *slots, uint32_t hash, uint32_t id)
{
	struct slot *slot = slots_home(slots, hash);
	while (slot_id(slot) != NO_ID)
		slot = slots_after(slots, slot);
	slots_fill(slots, slot, hash, id);
}

void slots_grow(struct slots *slots, size_t ids)
{
	g_assert(slots->each); // a table that is sealed cannot be searched
	// A few more ids than were expected should not double it again.
	struct slots larger = slots_of(MAX(2 * slots->count, ids + ids / 2));
	for (const struct slot *old = slots->each; old < slots->each + slots->count; old++) {
		if (slot_id(old) != NO_ID)
			slots_insert(&larger, old->hash, slot_id(old));
	}
	slots_clear(slots);
	*slots = larger;
}
