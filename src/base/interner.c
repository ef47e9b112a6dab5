#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 4 << 20, FIRST_SLOTS = 16 };

static size_t aligned(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static size_t capacity(size_t slot_count)
{
	return slot_count / 4 * 3;
}

static void grow(Interner *table)
{
	size_t count = MAX(table->slot_count * 2, FIRST_SLOTS);
	struct interner_slot *slots = g_new0(struct interner_slot, count);
	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i].key)
			continue;
		size_t at = table->slots[i].hash & (count - 1);
		while (slots[at].key)
			at = (at + 1) & (count - 1);
		slots[at] = table->slots[i];
	}
	g_free(table->slots);
	table->slots = slots;
	table->slot_count = count;
	table->keys = g_renew(void *, table->keys, capacity(count));
}

Interner *interner_new(size_t value_size)
{
	Interner *table = g_new0(Interner, 1);
	table->value_size = value_size;
	table->chunk_size = FIRST_CHUNK;
	grow(table);
	return table;
}

void interner_free(Interner *table)
{
	if (!table)
		return;
	g_slist_free_full(table->chunks, g_free);
	g_free(table->slots);
	g_free(table->keys);
	g_free(table);
}

static void *store(Interner *table, const void *key, size_t size)
{
	size_t room =
		sizeof(uint64_t) + (table->value_size ? aligned(size) + aligned(table->value_size)
						      : aligned(size + 1));
	if (room > table->free_size) {
		table->chunk_size = MIN(table->chunk_size * 2, LARGEST_CHUNK);
		table->free_size = MAX(room, table->chunk_size);
		table->free_at = g_malloc0(table->free_size);
		table->chunks = g_slist_prepend(table->chunks, table->free_at);
	}
	uint64_t *entry = (uint64_t *)table->free_at;
	table->free_at += room;
	table->free_size -= room;
	entry[0] = size;
	return memcpy(entry + 1, key, size);
}

// The slot that holds the key, or the empty one where it belongs.
static inline struct interner_slot *probe(const Interner *table, const void *key, size_t size,
					  uint32_t hash)
{
	size_t mask = table->slot_count - 1;
	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct interner_slot *slot = &table->slots[at];
		if (!slot->key ||
		    (slot->hash == hash && ((const uint64_t *)slot->key)[-1] == size &&
		     !memcmp(slot->key, key, size)))
			return slot;
	}
}

static const struct interner_slot *enter(Interner *table, const void *key, size_t size)
{
	if (table->count == capacity(table->slot_count))
		grow(table);
	uint32_t hash = (uint32_t)XXH3_64bits(key, size);
	struct interner_slot *slot = probe(table, key, size, hash);
	if (!slot->key) {
		*slot = (struct interner_slot){ store(table, key, size), hash, table->count };
		table->keys[table->count++] = slot->key;
	}
	return slot;
}

uint32_t interner_add(Interner *table, const void *key, size_t size)
{
	return enter(table, key, size)->id;
}

void *interner_put(Interner *table, const void *key, size_t size)
{
	return (char *)enter(table, key, size)->key + aligned(size);
}

uint32_t interner_find(const Interner *table, const void *key, size_t size)
{
	const struct interner_slot *slot =
		probe(table, key, size, (uint32_t)XXH3_64bits(key, size));
	return slot->key ? slot->id : NO_ID;
}

uint32_t interner_add_struct(Interner *table, const void *item, size_t key_size)
{
	uint32_t next = table->count;
	const struct interner_slot *slot = enter(table, item, key_size);
	if (slot->id == next)
		memcpy((char *)slot->key + key_size, (const char *)item + key_size,
		       table->value_size);
	return slot->id;
}
