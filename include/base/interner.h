// Gives each distinct run of bytes an id, counting from 0 in order of arrival, and keeps a zeroed
// value of fixed size right behind it. Keys and values never move, and are aligned to 8 bytes.
// In a table without values a NUL follows each key.
#pragma once

#include "base/slots.h"
#include "base/span.h"

typedef struct {
	uint32_t count;
	size_t value_size;
	void **keys; // by id; each is preceded by its size
	size_t room; // how many `keys` holds
	struct slots slots;
	GArray *chunks;
	char *free_at;
	size_t free_size, chunk_size;
} Interner;

Interner *interner_new(size_t value_size);
void interner_free(Interner *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interner, interner_free)

// Makes room for finding that many more keys, which spares growing step by step.
void interner_expect(Interner *table, size_t more);

// Frees what is needed for finding keys. From then on they can only be read and appended.
void interner_seal(Interner *table);
// Undoes that, and makes the appended keys findable too.
void interner_unseal(Interner *table);

// The key is new if the id returned equals `count` before the call.
uint32_t interner_add(Interner *table, const void *key, size_t size);
// The same, but returns the key's value.
void *interner_put(Interner *table, const void *key, size_t size);
// Adds a key without looking for it, and such that no later call finds it. Returns its value.
void *interner_append(Interner *table, const void *key, size_t size);
// Gives the key that was last appended the id of an earlier one, which is dropped.
void interner_move_last(Interner *table, uint32_t id);
// Appends all keys and values of `other` in that way, without copying them, and frees it.
void interner_adopt(Interner *table, Interner *other);
// As interner_put() for each of up to INTERNER_BATCH keys, whose cache misses then overlap.
enum { INTERNER_BATCH = 64 };
void interner_put_many(Interner *table, const struct span *keys, size_t count, void **values);
// NO_ID if the key is absent.
uint32_t interner_find(const Interner *table, const void *key, size_t size);

static inline void *interner_key(const Interner *table, uint32_t id)
{
	return table->keys[id];
}

static inline size_t interner_key_size(const Interner *table, uint32_t id)
{
	return ((const uint64_t *)table->keys[id])[-1];
}

static inline struct span interner_span(const Interner *table, uint32_t id)
{
	return (struct span){ interner_key(table, id), interner_key_size(table, id) };
}

static inline void *interner_value(const Interner *table, uint32_t id)
{
	return (char *)table->keys[id] + ((interner_key_size(table, id) + 7) & ~(size_t)7);
}
