#include "tally.h"

#include "base/limits.h"
#include "base/parallel.h"

enum { WORTH_THREADS = 1000 }; // with fewer locations, starting threads costs more than it saves

// What a tally keeps with each key of a frame or context. `position` is where it first appeared.
struct sighting {
	uint64_t position;
	union {
		uint64_t period; // of a context; 0 once it has varied
		struct {
			uint32_t first, count; // what it was resolved to
		};
	};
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
		tally->frames = interner_new(sizeof(struct sighting));
		tally->contexts = interner_new(sizeof(struct sighting));
		tally->records = records_new();
		tally->leaves = array_of(struct leaf);
		tally->queue = writer_new(-1);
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
		((struct sighting *)interner_value(tally->frames, id))->position =
			tally->position++;
	return id;
}

uint32_t tally_append_frame(struct tally *tally, const void *key, size_t size)
{
	((struct sighting *)interner_append(tally->frames, key, size))->position =
		tally->position++;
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

// Where a view needs no stacks, this counts most samples without hashing them.
static inline bool add_leaf(struct tally *tally, uint32_t context, uint32_t frame,
			    struct amount amount)
{
	if (frame >= tally->leaves->len)
		g_array_set_size(tally->leaves, tally->frames->count);
	struct leaf *leaf = &g_array_index(tally->leaves, struct leaf, frame);
	// The two tests make one branch, because the first could not be predicted.
	if (leaf->used & (leaf->context != context))
		return false;
	leaf->used = true;
	leaf->context = context;
	amount_add(&leaf->amount, amount);
	return true;
}

static void store_leaves(struct tally *tally)
{
	for (uint32_t frame = 0; frame < tally->leaves->len; frame++) {
		const struct leaf *leaf = &g_array_index(tally->leaves, struct leaf, frame);
		if (leaf->used)
			records_append(tally->records,
				       &(struct record){ { leaf->context, RECORD_STACK, 0 },
							 1,
							 &frame,
							 leaf->amount });
	}
	g_clear_pointer(&tally->leaves, g_array_unref);
}

void tally_add(struct tally *tally, const struct record *record)
{
	if (record->depth == 1 && record->head.kind == RECORD_STACK && !record->head.flags &&
	    add_leaf(tally, record->head.context, *record->frames, record->amount))
		return;
	tally->deepest = MAX(tally->deepest, record->depth);
	put_bytes(tally->queue, &record->head, sizeof record->head);
	put_bytes(tally->queue, record->frames, record->depth * sizeof *record->frames);
	tally->sizes[tally->queued] = sizeof record->head + record->depth * sizeof *record->frames;
	tally->amounts[tally->queued] = record->amount;
	if (++tally->queued == INTERNER_BATCH)
		add_queued(tally);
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

// Steps through the keys of all tallies by position. Each tally's are in that order already.
static struct sighting *next_sighting(const Tallies *tallies, bool contexts, uint32_t *next,
				      struct span *key)
{
	struct sighting *earliest = NULL;
	unsigned owner = 0;
	for (unsigned i = 0; i < tallies->count; i++) {
		const Interner *table =
			contexts ? tallies->each[i].contexts : tallies->each[i].frames;
		struct sighting *seen =
			next[i] < table->count ? interner_value(table, next[i]) : NULL;
		if (seen && (!earliest || seen->position < earliest->position)) {
			earliest = seen;
			owner = i;
			*key = (struct span){ interner_key(table, next[i]),
					      interner_key_size(table, next[i]) };
		}
	}
	next[owner]++;
	return earliest;
}

static void resolve_keys(Tallies *tallies, const struct resolvers *resolvers, Progress *progress,
			 GArray *locations)
{
	enum { FRAMES_PER_STEP = 64 };
	uint64_t frames = 0, named = 0;
	for (unsigned i = 0; i < tallies->count; i++)
		frames += tallies->each[i].frames->count;
	progress_set(progress, "naming addresses", 0, frames);
	g_autofree uint32_t *next = g_new0(uint32_t, 2 * (size_t)tallies->count);
	struct span key;
	for (struct sighting *seen; (seen = next_sighting(tallies, true, next, &key));)
		seen->first = resolvers->context(resolvers->importer, key, seen->period);
	for (struct sighting *seen;
	     (seen = next_sighting(tallies, false, next + tallies->count, &key));) {
		seen->first = locations->len;
		resolvers->frame(resolvers->importer, key, locations);
		seen->count = locations->len - seen->first;
		if (++named % FRAMES_PER_STEP == 0)
			progress_add(progress, FRAMES_PER_STEP);
	}
}

// What one thread needs to put the records of one tally into the profile's terms.
struct translator {
	const struct tally *tally;
	const GArray *locations; // what all frames were resolved to, one after another
	location_id *only;       // by frame: its one location, or NO_ID if it has several or none
};

static context_id context_of(const struct tally *tally, uint32_t id)
{
	return ((const struct sighting *)interner_value(tally->contexts, id))->first;
}

// Fills in `only`. Returns whether every record will stay, with one location for each frame.
static bool find_only_locations(struct translator *translator)
{
	const struct tally *tally = translator->tally;
	bool one_for_one = true;
	for (uint32_t id = 0; id < tally->frames->count; id++) {
		const struct sighting *seen = interner_value(tally->frames, id);
		if (seen->count == 1)
			translator->only[id] =
				g_array_index(translator->locations, location_id, seen->first);
		one_for_one &= seen->count == 1;
	}
	for (uint32_t id = 0; id < tally->contexts->count; id++)
		one_for_one &= context_of(tally, id) != NO_ID;
	return one_for_one;
}

// Writes the record's locations to `out`, and returns their number. It stops one past the limit.
static uint32_t translate_frames(const struct translator *translator, const struct record *record,
				 location_id *out)
{
	bool is_stack = record->head.kind == RECORD_STACK;
	uint32_t depth = 0;
	for (uint32_t i = 0; i < record->depth && depth <= MAX_STACK_DEPTH; i++) {
		location_id only = translator->only[record->frames[i]];
		if (G_LIKELY(only != NO_ID)) {
			out[depth++] = only;
			continue;
		}
		const struct sighting *seen =
			interner_value(translator->tally->frames, record->frames[i]);
		uint32_t count = is_stack ? seen->count : MIN(seen->count, 1);
		for (uint32_t j = 0; j < count && depth <= MAX_STACK_DEPTH; j++)
			out[depth++] =
				g_array_index(translator->locations, location_id, seen->first + j);
	}
	return depth;
}

struct committing {
	Tallies *tallies;
	const GArray *locations;
	bool keeps_callers;
};

static void translate_in_place(const struct translator *translator)
{
	const Interner *records = translator->tally->records;
	const location_id *only = translator->only;
	for (uint32_t id = 0; id < records->count; id++) {
		uint32_t depth = records_get(records, id).depth;
		struct record_head *head = interner_key(records, id);
		head->context = context_of(translator->tally, head->context);
		for (uint32_t *frame = (uint32_t *)(head + 1), *end = frame + depth; frame < end;
		     frame++)
			*frame = only[*frame];
	}
}

// Returns NULL if a stack gets too deep.
static Interner *translate_to_new_table(const struct translator *translator, bool keeps_callers)
{
	const Interner *records = translator->tally->records;
	g_autoptr(Interner) moved = records_new();
	g_autofree uint32_t *words = g_new(uint32_t, RECORD_HEAD_WORDS + MAX_STACK_DEPTH + 1);
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		record.head.context = context_of(translator->tally, record.head.context);
		memcpy(words, &record.head, sizeof record.head);
		uint32_t depth = translate_frames(translator, &record, words + RECORD_HEAD_WORDS);
		if (depth > MAX_STACK_DEPTH)
			return NULL;
		if (record.head.kind == RECORD_STACK && !keeps_callers)
			depth = MIN(depth, 1);
		if (record.head.context != NO_ID)
			*(struct amount *)interner_append(
				moved, words, (RECORD_HEAD_WORDS + depth) * sizeof *words) =
				record.amount;
	}
	return g_steal_pointer(&moved);
}

// Puts a tally's records into the profile's terms. Usually each keeps its size and is rewritten
// where it lies, which saves a copy of all stacks. If one gets too deep, the tally is left with
// none.
static void translate_tally(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct committing *job = data;
	struct tally *tally = &job->tallies->each[index];
	add_queued(tally);
	interner_seal(tally->records);
	store_leaves(tally);
	g_autofree location_id *only = ids_new(tally->frames->count);
	struct translator translator = { tally, job->locations, only };
	if (find_only_locations(&translator) &&
	    tally->deepest <= (job->keeps_callers ? MAX_STACK_DEPTH : 1))
		return translate_in_place(&translator);
	Interner *moved = translate_to_new_table(&translator, job->keeps_callers);
	interner_free(tally->records);
	tally->records = moved;
}

// Gives a table of records to the profile, which takes it whole unless it must look at each record.
static void hand_over(struct import *import, Interner *records)
{
	if (!spec_selects_images(import->spec) && !profile_merges_records(import->profile))
		return interner_adopt(import->profile->records, records);
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		import_record(import, &record);
	}
	interner_free(records);
}

bool tallies_commit(Tallies *tallies, struct import *import, const struct resolvers *resolvers,
		    GError **error)
{
	g_autoptr(GArray) locations = array_of(location_id);
	resolve_keys(tallies, resolvers, import->options->progress, locations);
	parallel_for(locations->len > WORTH_THREADS ? tallies->count : 1, tallies->count,
		     translate_tally,
		     &(struct committing){ tallies, locations, import->options->needs.calls });
	for (unsigned i = 0; i < tallies->count; i++) {
		struct tally *tally = &tallies->each[i];
		progress_set(import->options->progress, "adding up stacks", i, tallies->count);
		if (!tally->records)
			return fail(error, "a stack is deeper than the limit of %d frames",
				    MAX_STACK_DEPTH);
		hand_over(import, g_steal_pointer(&tally->records));
		tally_clear(tally);
	}
	return true;
}
