// Structs of one type, with ids that count from 0 in order of arrival. Each is found by the key
// that it starts with, which must have no padding. Structs never move, and take no more room than
// in an array. For keys that vary in size there is the Interner.
#pragma once

#include "base/slots.h"

enum { CATALOG_BLOCK = 256 }; // how many structs are allocated at a time

typedef struct {
	uint32_t count;
	size_t item_size, key_size;
	char **blocks;
	struct slots slots;
} Catalog;

Catalog *catalog_new(size_t item_size, size_t key_size);
// For a struct whose first member is called `key`.
#define catalog_of(type) catalog_new(sizeof(type), sizeof((type *)NULL)->key)
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

// Makes room for finding that many more keys, which spares growing step by step.
void catalog_expect(Catalog *catalog, size_t more);
// Frees what is needed for finding keys. From then on structs can only be read and appended.
void catalog_seal(Catalog *catalog);
// Undoes that, and makes the appended keys findable too.
void catalog_unseal(Catalog *catalog);

// The key is new if the id returned equals `count` before the call. The rest of a new struct is
// zeroed.
uint32_t catalog_add(Catalog *catalog, const void *key);
// The same for up to CATALOG_BATCH keys that lie end to end, whose cache misses then overlap.
enum { CATALOG_BATCH = 32 };
void catalog_add_many(Catalog *catalog, const void *keys, size_t count, uint32_t *ids);
// Adds a key without looking for it, and such that no later call finds it.
uint32_t catalog_append(Catalog *catalog, const void *key);
// NO_ID if the key is absent.
uint32_t catalog_find(const Catalog *catalog, const void *key);

static inline void *catalog_at(const Catalog *catalog, uint32_t id)
{
	return catalog->blocks[id / CATALOG_BLOCK] + id % CATALOG_BLOCK * catalog->item_size;
}

// Adds the key if it is new, and returns its struct.
static inline void *catalog_put(Catalog *catalog, const void *key)
{
	return catalog_at(catalog, catalog_add(catalog, key));
}
