// Counts records on many threads. Each thread has a tally of its own, whose frames and contexts are
// keys that only the importer understands. At the end the keys are resolved in the order in which
// they first appear in the input, so that no id depends on scheduling.
#pragma once

#include "base/writer.h"
#include "importer.h"

struct tally {
	// Tallies share no cache line, because each thread changes its own all the time.
	_Alignas(CACHE_LINE) Interner *frames;
	Interner *contexts, *records;
	uint32_t last_context;
	bool drops_some;   // a frame or a context has been resolved to NO_ID
	uint64_t position; // orders what is seen: by its piece of the input, then as it comes

	// By frame: the samples that have only that frame, in the newest context that had any.
	GArray *leaves;

	// The last moment, and the times of the samples that it may yet take.
	struct {
		uint32_t context;
		GArray *frames;
		struct amount amount;
		struct stretch times;
	} moment;

	// Other records wait here until there are enough to add at once.
	Writer *queue;
	unsigned queued;
	size_t sizes[INTERNER_BATCH];
	struct amount amounts[INTERNER_BATCH];

	// What the frames and contexts have been resolved to.
	location_id *location_of;
	context_id *context_of;
};

typedef struct {
	unsigned count;
	struct tally *each;
} Tallies;

Tallies *tallies_new(unsigned count);
void tallies_free(Tallies *tallies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tallies, tallies_free)

// Pieces of the input are numbered in order, however they are dealt out.
static inline void tally_begin_piece(struct tally *tally, uint64_t number)
{
	tally->position = number << 32;
	tally->moment.times.end = 0;
}

static inline uint64_t tally_piece(const struct tally *tally)
{
	return tally->position >> 32;
}

// These return the id by which the tally's records refer to a key.
uint32_t tally_frame(struct tally *tally, const void *key, size_t size);
// For a frame that the importer remembers itself. No later call finds this key.
uint32_t tally_append_frame(struct tally *tally, const void *key, size_t size);
// This one also notes the period of a sample in this context.
uint32_t tally_context(struct tally *tally, const void *key, size_t size, uint64_t period);
// Notes the period of another sample in that context.
void tally_note_period(struct tally *tally, uint32_t context, uint64_t period);

// A stack must be within MAX_STACK_DEPTH.
void tally_add(struct tally *tally, const struct record *record);
// Adds the moment of a stack in that context, which has a slice of that length. Samples that follow
// closely in the same piece only add their weight to it, so a high rate costs no more than a low
// one.
void tally_add_moment(struct tally *tally, uint32_t context, const struct record *stack,
		      uint64_t time, uint64_t slice_length);

// Adds samples that each have one frame and a period.
void tally_add_leaves(struct tally *tally, uint32_t context, const uint32_t *frames,
		      const uint64_t *periods, size_t count);

struct resolvers {
	location_id (*frame)(void *importer, struct span key);
	// NO_ID drops the context's records. `period` is 0 if its samples differ in it.
	context_id (*context)(void *importer, struct span key, uint64_t period);
	void *importer;
};

// Moves all records to the profile.
void tallies_commit(Tallies *tallies, struct import *import, const struct resolvers *resolvers);
