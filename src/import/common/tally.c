#include "tally.h"

#include "base/limits.h"
#include "base/parallel.h"

enum { WORTH_THREADS = 1000 }; // locations

// The value of a frame's or context's key.
struct sighting {
	uint64_t position;
	union {
		uint64_t period; // of a context; 0 once it has varied
		struct {
			uint32_t first, count; // what it was resolved to
		};
	};
};

Tallies *tallies_new(unsigned count)
{
	Tallies *tallies = g_new(Tallies, 1);
	tallies->count = count;
	tallies->each = g_aligned_alloc0(count, sizeof(struct tally), _Alignof(struct tally));
	for (struct tally *tally = tallies->each; tally < tallies->each + count; tally++) {
		tally->frames = interner_new(sizeof(struct sighting));
		tally->contexts = interner_new(sizeof(struct sighting));
		tally->records = records_new();
		tally->queue = writer_new(-1);
	}
	return tallies;
}

static void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->frames, interner_free);
	g_clear_pointer(&tally->contexts, interner_free);
	g_clear_pointer(&tally->records, interner_free);
	g_clear_pointer(&tally->queue, writer_free);
}

void tallies_free(Tallies *tallies)
{
	for (unsigned i = 0; i < tallies->count; i++)
		tally_clear(&tallies->each[i]);
	g_aligned_free(tallies->each);
	g_free(tallies);
}

uint32_t tally_frame(struct tally *tally, const void *key, size_t size)
{
	uint32_t next = tally->frames->count, id = interner_add(tally->frames, key, size);
	if (id == next)
		((struct sighting *)interner_value(tally->frames, id))->position = tally->position;
	tally->position++;
	return id;
}

uint32_t tally_context(struct tally *tally, const void *key, size_t size, uint64_t period)
{
	// Samples come in long runs from one thread.
	uint32_t next = tally->contexts->count, id = tally->last_context;
	if (!next || interner_key_size(tally->contexts, id) != size ||
	    memcmp(interner_key(tally->contexts, id), key, size) != 0)
		id = tally->last_context = interner_add(tally->contexts, key, size);
	struct sighting *seen = interner_value(tally->contexts, id);
	if (id == next)
		*seen = (struct sighting){ .position = tally->position, .period = period };
	else if (seen->period != period)
		seen->period = 0;
	tally->position++;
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

void tally_add(struct tally *tally, const struct record *record)
{
	put_bytes(tally->queue, &record->head, sizeof record->head);
	put_bytes(tally->queue, record->frames, record->depth * sizeof *record->frames);
	tally->sizes[tally->queued] = sizeof record->head + record->depth * sizeof *record->frames;
	tally->amounts[tally->queued] = record->amount;
	tally->deepest = MAX(tally->deepest, record->depth);
	if (++tally->queued == INTERNER_BATCH)
		add_queued(tally);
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

static void resolve_keys(Tallies *tallies, const struct resolvers *resolvers, GArray *locations)
{
	g_autofree uint32_t *next = g_new0(uint32_t, 2 * (size_t)tallies->count);
	struct span key;
	for (struct sighting *seen; (seen = next_sighting(tallies, true, next, &key));)
		seen->first = resolvers->context(resolvers->importer, key, seen->period);
	for (struct sighting *seen;
	     (seen = next_sighting(tallies, false, next + tallies->count, &key));) {
		seen->first = locations->len;
		resolvers->frame(resolvers->importer, key, locations);
		seen->count = locations->len - seen->first;
	}
}

// `only[frame]` is its location, or NO_ID if it has several or none. Returns the depth.
static uint32_t expand(const struct tally *tally, const struct record *record,
		       const location_id *only, const GArray *locations, location_id *out)
{
	uint32_t depth = 0;
	for (uint32_t i = 0; i < record->depth && depth <= MAX_STACK_DEPTH; i++) {
		if (G_LIKELY(only[record->frames[i]] != NO_ID)) {
			out[depth++] = only[record->frames[i]];
			continue;
		}
		const struct sighting *seen = interner_value(tally->frames, record->frames[i]);
		uint32_t count =
			record->head.kind == RECORD_STACK ? seen->count : MIN(seen->count, 1);
		for (uint32_t j = 0; j < count && depth <= MAX_STACK_DEPTH; j++)
			out[depth++] = g_array_index(locations, location_id, seen->first + j);
	}
	return depth;
}

// For each frame its location, or NO_ID if it has several or none. The caller frees them.
static location_id *only_locations(const struct tally *tally, const GArray *locations)
{
	location_id *only = ids_new(tally->frames->count);
	for (uint32_t id = 0; id < tally->frames->count; id++) {
		const struct sighting *seen = interner_value(tally->frames, id);
		if (seen->count == 1)
			only[id] = g_array_index(locations, location_id, seen->first);
	}
	return only;
}

static bool copy_records(const struct tally *tally, struct import *import, const GArray *locations,
			 location_id *frames, GError **error)
{
	g_autofree location_id *only = only_locations(tally, locations);
	for (uint32_t id = 0; id < tally->records->count; id++) {
		struct record record = records_get(tally->records, id);
		const struct sighting *seen = interner_value(tally->contexts, record.head.context);
		record.head.context = seen->first;
		record.depth = expand(tally, &record, only, locations, frames);
		record.frames = frames;
		if (record.depth > MAX_STACK_DEPTH)
			return fail(error, "a stack is deeper than the limit of %d frames",
				    MAX_STACK_DEPTH);
		if (record.head.kind == RECORD_STACK && !import->options->needs.calls)
			record.depth = MIN(record.depth, 1);
		if (record.head.context != NO_ID)
			import_record(import, &record);
	}
	return true;
}

struct committing {
	Tallies *tallies;
	const struct import *import;
	const GArray *locations;
};

// Usually each record goes to the profile whole, and can be translated where it lies.
static void translate_in_place(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct committing *job = data;
	struct tally *tally = &job->tallies->each[index];
	add_queued(tally);
	if (!job->import->options->needs.calls || spec_selects_images(job->import->spec) ||
	    profile_merges_records(job->import->profile) || tally->deepest > MAX_STACK_DEPTH)
		return;
	for (uint32_t id = 0; id < tally->contexts->count; id++) {
		if (((const struct sighting *)interner_value(tally->contexts, id))->first == NO_ID)
			return;
	}
	g_autofree location_id *only = only_locations(tally, job->locations);
	for (uint32_t id = 0; id < tally->frames->count; id++) {
		if (only[id] == NO_ID)
			return;
	}
	for (uint32_t id = 0; id < tally->records->count; id++) {
		struct record record = records_get(tally->records, id);
		struct record_head *head = interner_key(tally->records, id);
		head->context =
			((const struct sighting *)interner_value(tally->contexts, head->context))
				->first;
		for (uint32_t i = 0; i < record.depth; i++)
			((location_id *)(head + 1))[i] = only[record.frames[i]];
	}
	tally->translated = true;
}

bool tallies_commit(Tallies *tallies, struct import *import, const struct resolvers *resolvers,
		    GError **error)
{
	g_autoptr(GArray) locations = array_of(location_id);
	g_autofree location_id *frames = g_new(location_id, MAX_STACK_DEPTH + 1);
	progress_set(import->options->progress, "naming addresses", 0, 1);
	resolve_keys(tallies, resolvers, locations);
	parallel_for(locations->len > WORTH_THREADS ? tallies->count : 1, tallies->count,
		     translate_in_place, &(struct committing){ tallies, import, locations });
	for (unsigned i = 0; i < tallies->count; i++) {
		struct tally *tally = &tallies->each[i];
		progress_set(import->options->progress, "adding up stacks", i, tallies->count);
		if (tally->translated)
			interner_adopt(import->profile->records, g_steal_pointer(&tally->records));
		else if (!copy_records(tally, import, locations, frames, error))
			return false;
		tally_clear(tally);
	}
	return true;
}
