#include "base/interner.h"

#include "base/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 1 << 17, FIRST_KEYS = 16 };
// A table with this many chunks is so large that what is left of a huge page hardly counts.
enum { CHUNKS_BEFORE_HUGE = 40 };

static size_t aligned(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

Interner *interner_new(size_t value_size)
{
	Interner *table = g_new0(Interner, 1);
	table->value_size = value_size;
	table->chunk_size = FIRST_CHUNK;
	table->chunks = array_of(struct span);
	table->slots = slots_new();
	return table;
}

void interner_expect(Interner *table, size_t more)
{
	slots_expect(&table->slots, more);
	// A few more than were expected should not double the list.
	size_t room = table->count + more + more / 8;
	if (more && room > table->room)
		table->keys =
			g_renew(void *, table->keys, table->room = MAX(room, 2 * table->room));
}

void interner_seal(Interner *table)
{
	slots_clear(&table->slots);
}

void interner_free(Interner *table)
{
	if (!table)
		return;
	for_each_in(const struct span, chunk, table->chunks)
		pages_free((void *)chunk->at, chunk->size);
	g_array_unref(table->chunks);
	slots_clear(&table->slots);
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
		table->room = MAX(table->room * 2, FIRST_KEYS);
		table->keys = g_renew(void *, table->keys, table->room);
	}
	uint64_t *entry = (uint64_t *)table->free_at;
	table->free_at += room;
	table->free_size -= room;
	entry[0] = size;
	return table->keys[table->count++] = memcpy(entry + 1, key, size);
}

// The slot that holds the key, or the free one where it belongs.
static inline struct slot *probe(const Interner *table, struct slot *from, const void *key,
				 size_t size, uint32_t hash)
{
	const struct slots *slots = &table->slots;
	for (struct slot *slot = from;; slot = slots_after(slots, slot)) {
		slot = slots_seek(slots, slot, hash);
		uint32_t id = slot_id(slot);
		if (id == NO_ID || (interner_key_size(table, id) == size &&
				    !memcmp(interner_key(table, id), key, size)))
			return slot;
	}
}

static inline uint32_t hash_of(const void *key, size_t size)
{
	return (uint32_t)XXH3_64bits(key, size);
}

static inline uint32_t enter(Interner *table, struct slot *from, const void *key, size_t size,
			     uint32_t hash)
{
	struct slot *slot = probe(table, from, key, size, hash);
	if (slot_id(slot) == NO_ID) {
		slots_fill(&table->slots, slot, hash, table->count);
		store(table, key, size);
	}
	return slot_id(slot);
}

void *interner_append(Interner *table, const void *key, size_t size)
{
	return (char *)store(table, key, size) + aligned(size);
}

void interner_move_last(Interner *table, uint32_t id)
{
	table->keys[id] = table->keys[--table->count];
}

void interner_unseal(Interner *table)
{
	slots_reset(&table->slots, table->count);
	for (uint32_t id = 0; id < table->count; id++)
		slots_insert(&table->slots,
			     hash_of(interner_key(table, id), interner_key_size(table, id)), id);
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

// Each loop follows one more pointer, which the loop before it has fetched.
void interner_put_many(Interner *table, const struct span *keys, size_t count, void **values)
{
	const struct slots *slots = &table->slots;
	uint32_t hashes[INTERNER_BATCH], likely[INTERNER_BATCH], known = 0;
	struct slot *found[INTERNER_BATCH];
	slots_expect(&table->slots, count);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(keys[i].at, keys[i].size);
		prefetch(slots_home(slots, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		found[i] = slots_seek(slots, slots_home(slots, hashes[i]), hashes[i]);
		likely[known] = slot_id(found[i]);
		known += likely[known] != NO_ID;
	}
	for (size_t i = 0; i < known; i++)
		prefetch(&table->keys[likely[i]]);
	for (size_t i = 0; i < known; i++) {
		const char *key = interner_key(table, likely[i]);
		prefetch(key - sizeof(uint64_t));
		prefetch(key - sizeof(uint64_t) + CACHE_LINE);
	}
	for (size_t i = 0; i < count; i++)
		values[i] = interner_value(
			table, enter(table, found[i], keys[i].at, keys[i].size, hashes[i]));
}

uint32_t interner_add(Interner *table, const void *key, size_t size)
{
	slots_expect(&table->slots, 1);
	uint32_t hash = hash_of(key, size);
	return enter(table, slots_home(&table->slots, hash), key, size, hash);
}

void *interner_put(Interner *table, const void *key, size_t size)
{
	return interner_value(table, interner_add(table, key, size));
}

uint32_t interner_find(const Interner *table, const void *key, size_t size)
{
	uint32_t hash = hash_of(key, size);
	return slot_id(probe(table, slots_home(&table->slots, hash), key, size, hash));
}
