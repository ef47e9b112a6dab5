// Remembers the frame of a 96-bit key, in one probe that can be fetched ahead of its use. Most
// frames of a profile recur; one that was forgotten is merely looked up again.
#pragma once

#include "base/pages.h"

struct memo_entry {
	uint64_t key;
	uint32_t tag; // 0 in an unused entry
	uint32_t frame;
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

// The first of the two entries that a key may be in.
static inline struct memo_entry *memo_slot(const struct memo *memo, uint64_t key, uint32_t tag)
{
	return &memo->entries[((key + tag) * 0x9e3779b97f4a7c15 >> 40) & (memo->size - 2)];
}

// NO_ID if it is not remembered.
static inline uint32_t memo_find(const struct memo *memo, uint64_t key, uint32_t tag)
{
	const struct memo_entry *entry = memo_slot(memo, key, tag);
	entry += entry->key != key || entry->tag != tag;
	return entry->key == key && entry->tag == tag ? entry->frame : NO_ID;
}

static inline void memo_place(struct memo *memo, struct memo_entry entry)
{
	struct memo_entry *pair = memo_slot(memo, entry.key, entry.tag);
	pair[1] = pair[0];
	pair[0] = entry;
}

// It grows with the input, so that a small one costs little.
static inline void memo_store(struct memo *memo, uint64_t key, uint32_t tag, uint32_t frame)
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
	memo_place(memo, (struct memo_entry){ key, tag, frame });
}
