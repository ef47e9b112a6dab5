// The index of a hash table: open addressing from hashes to ids. The table itself keeps the keys,
// and compares them wherever a slot has the right hash.
#pragma once

#include "base/base.h"

struct slot {
	uint32_t hash;
	uint32_t inverted; // the id with its bits inverted, so that zeroed memory reads as NO_ID
};

struct slots {
	struct slot *each;
	size_t count, used;
};

struct slots slots_new(void);
void slots_clear(struct slots *slots);
// Forgets all ids, and makes room for that many.
void slots_reset(struct slots *slots, size_t ids);
// Adds an id, for which there must be room, behind any others with that hash.
void slots_insert(struct slots *slots, uint32_t hash, uint32_t id);

// At least doubles the slots, and makes room for that many ids in all.
void slots_grow(struct slots *slots, size_t ids);

// Makes room for that many ids besides those that are there. That may move every slot.
static inline void slots_expect(struct slots *slots, size_t more)
{
	if (G_UNLIKELY(slots->used + more > slots->count / 4 * 3))
		slots_grow(slots, slots->used + more);
}

// NO_ID if the slot is free.
static inline uint32_t slot_id(const struct slot *slot)
{
	return ~slot->inverted;
}

// Where the search for a hash starts: as far into the slots as the hash is into its range.
static inline struct slot *slots_home(const struct slots *slots, uint32_t hash)
{
	return &slots->each[hash * (uint64_t)slots->count >> 32];
}

static inline struct slot *slots_after(const struct slots *slots, struct slot *slot)
{
	return slot + 1 < slots->each + slots->count ? slot + 1 : slots->each;
}

// The first slot from `slot` on that is free or has that hash.
static inline struct slot *slots_seek(const struct slots *slots, struct slot *slot, uint32_t hash)
{
	while (slot_id(slot) != NO_ID && slot->hash != hash)
		slot = slots_after(slots, slot);
	return slot;
}

// Fills a free slot, for which room has been made.
static inline void slots_fill(struct slots *slots, struct slot *slot, uint32_t hash, uint32_t id)
{
	*slot = (struct slot){ hash, ~id };
	slots->used++;
}
