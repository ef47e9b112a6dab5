#include "base/interner.h"

#include "base/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 1 << 19, FIRST_SLOTS = 16 };
// A table with this many chunks is so large that what is left of a huge page hardly counts.
enum { CHUNKS_BEFORE_HUGE = 16 };

static size_t aligned(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static size_t capacity(size_t slot_count)
{
	return slot_count / 4 * 3;
}

static void resize(Interner *table, size_t count)
{
	struct interner_slot *slots = pages_new(count * sizeof *slots);
	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i].key)
			continue;
		size_t at = table->slots[i].hash & (count - 1);
		while (slots[at].key)
			at = (at + 1) & (count - 1);
		slots[at] = table->slots[i];
	}
	pages_free(table->slots, table->slot_count * sizeof *slots);
	table->slots = slots;
	table->slot_count = count;
}

Interner *interner_new(size_t value_size)
{
	Interner *table = g_new0(Interner, 1);
	table->value_size = value_size;
	table->chunk_size = FIRST_CHUNK;
	table->chunks = array_of(struct span);
	resize(table, FIRST_SLOTS);
	return table;
}

void interner_expect(Interner *table, size_t keys)
{
	size_t count = table->slot_count;
	while (capacity(count) < keys)
		count *= 2;
	if (count > table->slot_count)
		resize(table, count);
}

void interner_free(Interner *table)
{
	if (!table)
		return;
	for_each_in(const struct span, chunk, table->chunks)
		pages_free((void *)chunk->at, chunk->size);
	g_array_unref(table->chunks);
	pages_free(table->slots, table->slot_count * sizeof *table->slots);
	g_free(table->keys);
	g_free(table);
}

static void *store(Interner *table, const void *key, size_t size)
{
	size_t room =
		sizeof(uint64_t) + (table->value_size ? aligned(size) + aligned(table->value_size)
						      : aligned(size + 1));
	if (room > table->free_size) {
		table->chunk_size = table->chunks->len < CHUNKS_BEFORE_HUGE
					    ? MIN(table->chunk_size * 2, LARGEST_CHUNK)
					    : HUGE_PAGE;
		table->free_size = MAX(room, table->chunk_size);
		table->free_at = pages_new(table->free_size);
		struct span chunk = { table->free_at, table->free_size };
		g_array_append_val(table->chunks, chunk);
	}
	if (table->count == table->room) {
		table->room = MAX(table->room * 2, FIRST_SLOTS);
		table->keys = g_renew(void *, table->keys, table->room);
	}
	uint64_t *entry = (uint64_t *)table->free_at;
	table->free_at += room;
	table->free_size -= room;
	entry[0] = size;
	return table->keys[table->count++] = memcpy(entry + 1, key, size);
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

static inline uint32_t hash_of(const void *key, size_t size)
{
	return (uint32_t)XXH3_64bits(key, size);
}

static const struct interner_slot *enter_hashed(Interner *table, const void *key, size_t size,
						uint32_t hash)
{
	if (table->indexed == capacity(table->slot_count))
		resize(table, 2 * table->slot_count);
	struct interner_slot *slot = probe(table, key, size, hash);
	if (!slot->key) {
		slot->hash = hash;
		slot->id = table->count;
		slot->key = store(table, key, size);
		table->indexed++;
	}
	return slot;
}

static const struct interner_slot *enter(Interner *table, const void *key, size_t size)
{
	return enter_hashed(table, key, size, hash_of(key, size));
}

void *interner_append(Interner *table, const void *key, size_t size)
{
	return (char *)store(table, key, size) + aligned(size);
}

void interner_adopt(Interner *table, Interner *other)
{
	table->room += other->count;
	table->keys = g_renew(void *, table->keys, table->room);
	for (uint32_t id = 0; id < other->count; id++)
		table->keys[table->count++] = other->keys[id];
	g_array_append_vals(table->chunks, other->chunks->data, other->chunks->len);
	g_array_set_size(other->chunks, 0);
	interner_free(other);
}

void interner_put_many(Interner *table, const struct span *keys, size_t count, void **values)
{
	uint32_t hashes[INTERNER_BATCH];
	size_t mask = table->slot_count - 1;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(keys[i].at, keys[i].size);
		prefetch(&table->slots[hashes[i] & mask]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct interner_slot *slot = &table->slots[hashes[i] & mask];
		if (slot->key && slot->hash == hashes[i]) {
			prefetch((const uint64_t *)slot->key - 1);
			prefetch((const char *)slot->key + keys[i].size);
		}
	}
	for (size_t i = 0; i < count; i++)
		values[i] = (char *)enter_hashed(table, keys[i].at, keys[i].size, hashes[i])->key +
			    aligned(keys[i].size);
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
	const struct interner_slot *slot = probe(table, key, size, hash_of(key, size));
	return slot->key ? slot->id : NO_ID;
}
