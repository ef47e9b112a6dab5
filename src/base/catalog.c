#include "base/catalog.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

Catalog *catalog_new(size_t item_size, size_t key_size)
{
	Catalog *catalog = g_new(Catalog, 1);
	*catalog = (Catalog){ .item_size = item_size, .key_size = key_size, .slots = slots_new() };
	return catalog;
}

void catalog_free(Catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t first = 0; first < catalog->count; first += CATALOG_BLOCK)
		g_free(catalog->blocks[first / CATALOG_BLOCK]);
	g_free(catalog->blocks);
	slots_clear(&catalog->slots);
	g_free(catalog);
}

void catalog_expect(Catalog *catalog, size_t more)
{
	slots_expect(&catalog->slots, more);
}

void catalog_seal(Catalog *catalog)
{
	slots_clear(&catalog->slots);
}

static void add_block(Catalog *catalog)
{
	size_t blocks = catalog->count / CATALOG_BLOCK;
	// The list doubles whenever its length is a power of two.
	if (!(blocks & (blocks - 1)))
		catalog->blocks = g_renew(char *, catalog->blocks, MAX(2 * blocks, 1));
	catalog->blocks[blocks] = g_malloc0_n(CATALOG_BLOCK, catalog->item_size);
}

uint32_t catalog_append(Catalog *catalog, const void *key)
{
	if (catalog->count % CATALOG_BLOCK == 0)
		add_block(catalog);
	memcpy(catalog_at(catalog, catalog->count), key, catalog->key_size);
	return catalog->count++;
}

static inline uint32_t hash_of(const Catalog *catalog, const void *key)
{
	return (uint32_t)XXH3_64bits(key, catalog->key_size);
}

void catalog_unseal(Catalog *catalog)
{
	slots_reset(&catalog->slots, catalog->count);
	for (uint32_t id = 0; id < catalog->count; id++)
		slots_insert(&catalog->slots, hash_of(catalog, catalog_at(catalog, id)), id);
}

// The slot that holds the key, or the free one where it belongs.
static inline struct slot *probe(const Catalog *catalog, const void *key, uint32_t hash)
{
	const struct slots *slots = &catalog->slots;
	for (struct slot *slot = slots_home(slots, hash);; slot = slots_after(slots, slot)) {
		slot = slots_seek(slots, slot, hash);
		if (slot_id(slot) == NO_ID ||
		    !memcmp(catalog_at(catalog, slot_id(slot)), key, catalog->key_size))
			return slot;
	}
}

static inline uint32_t enter(Catalog *catalog, const void *key, uint32_t hash)
{
	struct slot *slot = probe(catalog, key, hash);
	if (slot_id(slot) == NO_ID)
		slots_fill(&catalog->slots, slot, hash, catalog_append(catalog, key));
	return slot_id(slot);
}

uint32_t catalog_add(Catalog *catalog, const void *key)
{
	slots_expect(&catalog->slots, 1);
	return enter(catalog, key, hash_of(catalog, key));
}

void catalog_add_many(Catalog *catalog, const void *keys, size_t count, uint32_t *ids)
{
	const struct slots *slots = &catalog->slots;
	uint32_t hashes[CATALOG_BATCH];
	slots_expect(&catalog->slots, count);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(catalog, (const char *)keys + i * catalog->key_size);
		prefetch(slots_home(slots, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t likely =
			slot_id(slots_seek(slots, slots_home(slots, hashes[i]), hashes[i]));
		if (likely != NO_ID)
			prefetch(catalog_at(catalog, likely));
	}
	for (size_t i = 0; i < count; i++)
		ids[i] = enter(catalog, (const char *)keys + i * catalog->key_size, hashes[i]);
}

uint32_t catalog_find(const Catalog *catalog, const void *key)
{
	return slot_id(probe(catalog, key, hash_of(catalog, key)));
}
