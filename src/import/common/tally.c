#include "tally.h"

#include "base/parallel.h"

enum { WORTH_THREADS = 1000 }; // with fewer locations, starting threads costs more than it saves

// What a tally keeps with the key of a context. With that of a frame it keeps only the position.
struct sighting {
	uint64_t position; // where it first appeared
	uint64_t period;   // 0 once it has varied
};

struct leaf {
	struct amount amount;
	uint32_t context;
	bool used;
};

Tallies *tallies_new(unsigned count)
{
	Tallies *tallies = g_new(Tallies, 1);
	tallies->count = count;
	tallies->each = cache_aligned_new(count, sizeof(struct tally));
	for (struct tally *tally = tallies->each; tally < tallies->each + count; tally++) {
		tally->frames = interner_new(sizeof(uint64_t));
		tally->contexts = interner_new(sizeof(struct sighting));
		tally->records = records_new();
		tally->leaves = array_of(struct leaf);
		tally->queue = writer_new(-1);
		tally->moment.frames = array_of(uint32_t);
	}
	return tallies;
}

static void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->frames, interner_free);
	g_clear_pointer(&tally->contexts, interner_free);
	g_clear_pointer(&tally->records, interner_free);
	g_clear_pointer(&tally->leaves, g_array_unref);
	g_clear_pointer(&tally->queue, writer_free);
	g_clear_pointer(&tally->moment.frames, g_array_unref);
	g_clear_pointer(&tally->location_of, g_free);
	g_clear_pointer(&tally->context_of, g_free);
}

void tallies_free(Tallies *tallies)
{
	for (unsigned i = 0; i < tallies->count; i++)
		tally_clear(&tallies->each[i]);
	free(tallies->each);
	g_free(tallies);
}

uint32_t tally_frame(struct tally *tally, const void *key, size_t size)
{
	uint32_t next = tally->frames->count, id = interner_add(tally->frames, key, size);
	if (id == next)
		*(uint64_t *)interner_value(tally->frames, id) = tally->position++;
	return id;
}

uint32_t tally_append_frame(struct tally *tally, const void *key, size_t size)
{
	*(uint64_t *)interner_append(tally->frames, key, size) = tally->position++;
	return tally->frames->count - 1;
}

void tally_note_period(struct tally *tally, uint32_t context, uint64_t period)
{
	struct sighting *seen = interner_value(tally->contexts, context);
	if (seen->period != period)
		seen->period = 0;
}

uint32_t tally_context(struct tally *tally, const void *key, size_t size, uint64_t period)
{
	// Samples come in long runs from one thread.
	uint32_t next = tally->contexts->count, id = tally->last_context;
	if (!next || interner_key_size(tally->contexts, id) != size ||
	    memcmp(interner_key(tally->contexts, id), key, size) != 0)
		id = tally->last_context = interner_add(tally->contexts, key, size);
	if (id == next)
		*(struct sighting *)interner_value(tally->contexts, id) =
			(struct sighting){ .position = tally->position++, .period = period };
	tally_note_period(tally, id, period);
	return id;
}

static void add_queued(struct tally *tally)
{
	struct span keys[INTERNER_BATCH];
	void *sums[INTERNER_BATCH];
	for (unsigned i = 0; i < tally->queued; i++)
		keys[i] = (struct span){ i ? span_end(keys[i - 1]) : tally->queue->data,
					 tally->sizes[i] };
	interner_put_many(tally->records, keys, tally->queued, sums);
	for (unsigned i = 0; i < tally->queued; i++)
		amount_add(sums[i], tally->amounts[i]);
	tally->queue->used = tally->queued = 0;
}

static void store_leaf(struct tally *tally, uint32_t frame, struct leaf *leaf)
{
	records_append(
		tally->records,
		&(struct record){ { leaf->context, RECORD_STACK, 0 }, 1, &frame, leaf->amount });
	*leaf = (struct leaf){ 0 };
}

// Where a view needs no stacks, this counts most samples without hashing them. Slices of time
// follow each other, so a newer context takes over. As no older one does, a frame is stored at most
// once for each context.
static inline bool add_leaf(struct tally *tally, uint32_t context, uint32_t frame,
			    struct amount amount)
{
	if (frame >= tally->leaves->len)
		g_array_set_size(tally->leaves, tally->frames->count);
	struct leaf *leaf = &g_array_index(tally->leaves, struct leaf, frame);
	// The two tests make one branch, because the first could not be predicted.
	if (leaf->used & (leaf->context != context)) {
		if (context < leaf->context)
			return false;
		store_leaf(tally, frame, leaf);
	}
	leaf->used = true;
	leaf->context = context;
	amount_add(&leaf->amount, amount);
	return true;
}

static void store_leaves(struct tally *tally)
{
	for (uint32_t frame = 0; frame < tally->leaves->len; frame++) {
		struct leaf *leaf = &g_array_index(tally->leaves, struct leaf, frame);
		if (leaf->used)
			store_leaf(tally, frame, leaf);
	}
	g_clear_pointer(&tally->leaves, g_array_unref);
}

void tally_add(struct tally *tally, const struct record *record)
{
	if (record->depth == 1 && record->head.kind == RECORD_STACK && !record->head.flags &&
	    add_leaf(tally, record->head.context, *record->frames, record->amount))
		return;
	put_bytes(tally->queue, &record->head, sizeof record->head);
	put_bytes(tally->queue, record->frames, record->depth * sizeof *record->frames);
	tally->sizes[tally->queued] = sizeof record->head + record->depth * sizeof *record->frames;
	tally->amounts[tally->queued] = record->amount;
	if (++tally->queued == INTERNER_BATCH)
		add_queued(tally);
}

static void end_moment(struct tally *tally)
{
	const GArray *frames = tally->moment.frames;
	if (frames->len)
		tally_add(tally, &(struct record){ { tally->moment.context, RECORD_MOMENT, 0 },
						   frames->len,
						   (const uint32_t *)frames->data,
						   tally->moment.amount });
}

void tally_add_moment(struct tally *tally, uint32_t context, const struct record *stack,
		      uint64_t time, uint64_t slice_length)
{
	enum { MOMENTS_OF_SLICE = 16 };
	if (context == tally->moment.context && stretch_holds(tally->moment.times, time)) {
		tally->moment.amount.weight += stack->amount.weight;
	} else {
		end_moment(tally);
		tally->moment.context = context;
		g_array_append_vals(g_array_set_size(tally->moment.frames, 0), stack->frames,
				    stack->depth);
		tally->moment.amount = stack->amount;
		tally->moment.times =
			(struct stretch){ time, time + slice_length / MOMENTS_OF_SLICE };
	}
}

void tally_add_leaves(struct tally *tally, uint32_t context, const uint32_t *frames,
		      const uint64_t *periods, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct amount amount = { 1, (double)periods[i] };
		if (!add_leaf(tally, context, frames[i], amount))
			tally_add(tally,
				  &(struct record){
					  { context, RECORD_STACK, 0 }, 1, &frames[i], amount });
	}
}

// Steps through the keys of all tallies by position, and returns the tally of the next one, or
// NULL. Each tally's keys are in that order already, and `taken` says how many of them have had
// their turn.
static struct tally *next_tally(const Tallies *tallies, bool of_contexts, uint32_t *taken,
				uint32_t *id)
{
	struct tally *earliest = NULL;
	uint64_t position = UINT64_MAX;
	for (unsigned i = 0; i < tallies->count; i++) {
		const Interner *keys =
			of_contexts ? tallies->each[i].contexts : tallies->each[i].frames;
		const uint64_t *seen =
			taken[i] < keys->count ? interner_value(keys, taken[i]) : NULL;
		if (seen && *seen < position) {
			position = *seen;
			earliest = &tallies->each[i];
		}
	}
	if (earliest)
		*id = taken[earliest - tallies->each]++;
	return earliest;
}

// Returns the number of frames.
static uint64_t resolve_keys(Tallies *tallies, const struct resolvers *resolvers,
			     Progress *progress)
{
	enum { FRAMES_PER_STEP = 64 };
	uint64_t frames = 0, named = 0;
	for (struct tally *tally = tallies->each; tally < tallies->each + tallies->count; tally++) {
		tally->location_of = ids_new(tally->frames->count);
		tally->context_of = ids_new(tally->contexts->count);
		frames += tally->frames->count;
	}
	progress_set(progress, "naming addresses", 0, frames);
	g_autofree uint32_t *taken = g_new0(uint32_t, 2 * (size_t)tallies->count);
	uint32_t id;
	for (struct tally *tally; (tally = next_tally(tallies, true, taken, &id));) {
		const struct sighting *seen = interner_value(tally->contexts, id);
		tally->context_of[id] = resolvers->context(
			resolvers->importer, interner_span(tally->contexts, id), seen->period);
		tally->drops_some |= tally->context_of[id] == NO_ID;
	}
	for (struct tally *tally;
	     (tally = next_tally(tallies, false, taken + tallies->count, &id));) {
		tally->location_of[id] =
			resolvers->frame(resolvers->importer, interner_span(tally->frames, id));
		if (++named % FRAMES_PER_STEP == 0)
			progress_add(progress, FRAMES_PER_STEP);
	}
	return frames;
}

// Puts a tally's records into the profile's terms where they lie, which saves a copy of all stacks.
static void translate_tally(void *tallies, size_t index, unsigned worker)
{
	(void)worker;
	struct tally *tally = &((Tallies *)tallies)->each[index];
	end_moment(tally);
	add_queued(tally);
	interner_seal(tally->records);
	store_leaves(tally);
	const location_id *location_of = tally->location_of;
	for (uint32_t id = 0; id < tally->records->count; id++) {
		uint32_t depth = records_get(tally->records, id).depth;
		struct record_head *head = interner_key(tally->records, id);
		head->context = tally->context_of[head->context];
		for (uint32_t *frame = (uint32_t *)(head + 1), *end = frame + depth; frame < end;
		     frame++)
			*frame = location_of[*frame];
	}
}

// The profile takes the table whole, unless each record must be looked at.
static void hand_over(struct import *import, struct tally *tally)
{
	if (!tally->drops_some && !spec_selects_images(import->spec) &&
	    !profile_merges_records(import->profile))
		return interner_adopt(import->profile->records, g_steal_pointer(&tally->records));
	for (uint32_t id = 0; id < tally->records->count; id++) {
		struct record record = records_get(tally->records, id);
		if (record.head.context != NO_ID)
			import_record(import, &record);
	}
}

void tallies_commit(Tallies *tallies, struct import *import, const struct resolvers *resolvers)
{
	uint64_t frames = resolve_keys(tallies, resolvers, import->options->progress);
	parallel_for(frames > WORTH_THREADS ? tallies->count : 1, tallies->count, translate_tally,
		     tallies);
	for (unsigned i = 0; i < tallies->count; i++) {
		progress_set(import->options->progress, "adding up stacks", i, tallies->count);
		hand_over(import, &tallies->each[i]);
		tally_clear(&tallies->each[i]);
	}
}
