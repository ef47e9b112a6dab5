// A piece of a recording, as the reader hands it to the threads that count.
#pragma once

#include "base/base.h"

enum { BLOCK_SIZE = 1 << 18 };

// One sample of one event. Under leader sampling several share a record. With --wall and --off-cpu
// it may also be another record that is a mark, and then both attrs are NO_ID.
struct sample_ref {
	uint32_t offset; // of the record in its block
	uint32_t layout; // the attr that says what fields the record has
	uint32_t attr;   // the attr that the sample counts for
	uint64_t time;
	uint64_t period; // 0 if the record's own period holds
};

// Whole records, and the samples among them. It starts out zeroed.
struct block {
	const uint8_t *data; // lies in `view` if there is one, or else in `room`
	uint8_t *room;       // NULL until it is needed
	GBytes *view;
	size_t size;
	struct sample_ref *samples;
	uint32_t sample_count, sample_room;
	uint64_t latest; // the time up to which history must be known

	// These are set when it is handed on.
	uint64_t number;  // counts the blocks in that order
	uint64_t start;   // the time of the recording's first sample
	uint64_t horizon; // no later block holds anything before this time; 0 if that is not known
};

static inline void block_free(struct block *block)
{
	g_clear_pointer(&block->view, g_bytes_unref);
	g_free(block->samples);
	g_free(block->room);
	g_free(block);
}

// Returns where bytes can be added to a block that has no view.
static inline uint8_t *block_end(struct block *block)
{
	block->data = block->room = block->room ?: g_malloc(BLOCK_SIZE);
	return block->room + block->size;
}

// Makes room for that many samples in all.
static inline void block_expect(struct block *block, uint32_t samples)
{
	block->sample_room = samples;
	block->samples = g_renew(struct sample_ref, block->samples, samples);
}

static inline void block_add(struct block *block, const struct sample_ref *ref)
{
	if (G_UNLIKELY(block->sample_count == block->sample_room))
		block_expect(block, 2 * block->sample_room + 1);
	block->samples[block->sample_count++] = *ref;
	block->latest = MAX(block->latest, ref->time);
}
