// A cache from a key and a tag, which must not be 0, to a number such as a frame. A look-up reads
// one place in memory, which can be fetched ahead. The cache may forget, and the caller then works
// the number out again.
#pragma once

#include "base/pages.h"

struct memo_entry {
	uint64_t key;
	uint32_t tag; // 0 in an unused entry
	uint32_t value;
};

struct memo {
	struct memo_entry *entries;
	size_t size, stored;
};

enum { MEMO_SMALLEST = 1 << 10, MEMO_LARGEST = 1 << 19 };

static inline struct memo memo_new(size_t size)
{
	return (struct memo){ pages_new(size * sizeof(struct memo_entry)), size, 0 };
}

static inline void memo_clear(struct memo *memo)
{
	pages_free(memo->entries, memo->size * sizeof *memo->entries);
}

// Returns the first of the two entries that a key may be in.
static inline struct memo_entry *memo_slot(const struct memo *memo, uint64_t key, uint32_t tag)
{
	// Multiplying by 2^64 over the golden ratio spreads nearby keys over the high bits.
	const uint64_t golden = 0x9e3779b97f4a7c15;
	return &memo->entries[((key + tag) * golden >> 40) & (memo->size - 2)];
}

// Returns NO_ID if the key is not remembered.
static inline uint32_t memo_find(const struct memo *memo, uint64_t key, uint32_t tag)
{
	const struct memo_entry *entry = memo_slot(memo, key, tag);
	// Which of the two it is could not be predicted, so that takes no branch.
	entry += ((entry->key ^ key) | (entry->tag ^ tag)) != 0;
	return G_LIKELY(entry->key == key && entry->tag == tag) ? entry->value : NO_ID;
}

static inline void memo_place(struct memo *memo, struct memo_entry entry)
{
	struct memo_entry *pair = memo_slot(memo, entry.key, entry.tag);
	pair[1] = pair[0];
	pair[0] = entry;
}

// The cache grows with the input, so that a small input costs little.
static inline void memo_store(struct memo *memo, uint64_t key, uint32_t tag, uint32_t value)
{
	if (++memo->stored > memo->size / 4 && memo->size < MEMO_LARGEST) {
		struct memo larger = memo_new(MIN(memo->size * 8, MEMO_LARGEST));
		for (const struct memo_entry *at = memo->entries; at < memo->entries + memo->size;
		     at++) {
			if (at->tag)
				memo_place(&larger, *at);
		}
		memo_clear(memo);
		*memo = larger;
	}
	memo_place(memo, (struct memo_entry){ key, tag, value });
}
