// The records are cut into slices, one for each thread, and each slice is counted into a set of its
// own. Within a slice, two things keep the processor from waiting for memory: a caller's usual
// callees share a cache line, and the other arcs are looked up many at a time.
#include "counting.h"

#include "base/pages.h"
#include "base/parallel.h"
#include "usual_callees.h"

enum { WORTH_A_THREAD = 20000, FRAMES_AT_ONCE = 64, RECORDS_PER_CHECK = 64 };

// One occurrence of an arc.
struct sighting {
	struct amounts amounts; // of an arc that is merged in; else unset, and these count:
	struct amount amount;
	uint32_t series, record;
};

struct batch {
	Arcs *arcs;
	unsigned count;
	struct arc keys[INTERNER_BATCH];
	struct sighting sightings[INTERNER_BATCH];
};

struct counting {
	const Rows *rows;
	location_id *site_of; // by location; NULL unless call sites are told apart
	unsigned slices;
	Arcs **sets;                 // by slice
	struct usual_callees *usual; // by slice, then row; NULL where they would not pay
};

static void flush(struct batch *batch)
{
	struct span keys[INTERNER_BATCH];
	void *entries[INTERNER_BATCH];
	for (unsigned i = 0; i < batch->count; i++)
		keys[i] = (struct span){ (const char *)&batch->keys[i], sizeof(struct arc) };
	interner_put_many(batch->arcs->ids, keys, batch->count, entries);
	for (unsigned i = 0; i < batch->count; i++)
		sums_prefetch(batch->arcs->sums,
			      arcs_number(batch->arcs, entries[i], batch->keys[i]));
	for (unsigned i = 0; i < batch->count; i++) {
		struct arc_entry *entry = entries[i];
		const struct sighting *seen = &batch->sightings[i];
		if (seen->amounts.values)
			sums_add_all(batch->arcs->sums, entry->id, seen->amounts);
		else if (entry->last_record != seen->record)
			sums_add(batch->arcs->sums, entry->id, seen->series, seen->amount);
		entry->last_record = seen->record;
	}
	batch->count = 0;
}

static inline void queue(struct batch *batch, struct arc arc, const struct sighting *seen)
{
	batch->keys[batch->count] = arc;
	batch->sightings[batch->count] = *seen;
	if (++batch->count == INTERNER_BATCH)
		flush(batch);
}

static void count_record(const struct counting *counting, const struct record *record,
			 const struct sighting *seen, struct usual_callees *usual,
			 struct batch *batch)
{
	const Rows *table = counting->rows;
	owner_id owner = rows_owner_of(table, record->head.context);
	bool keeps_loops = rows_call_themselves(table);
	row_id rows[FRAMES_AT_ONCE];
	for (uint32_t first = 0, count; first + 1 < record->depth; first += count - 1) {
		const location_id *frames = record->frames + first;
		count = MIN(record->depth - first, FRAMES_AT_ONCE);
		for (uint32_t i = 0; i < count; i++) {
			rows[i] = rows_of_frame(table, owner, frames[i]);
			if (usual)
				prefetch(&usual[rows[i]]);
		}
		for (uint32_t i = 1; i < count; i++) {
			row_id caller = rows[i], callee = rows[i - 1];
			if ((caller == callee && !keeps_loops) ||
			    (usual && count_usual_callee(&usual[caller], callee, seen->record,
							 seen->amount)))
				continue;
			location_id site = counting->site_of ? counting->site_of[frames[i]] : NO_ID;
			queue(batch, (struct arc){ { caller, callee }, site }, seen);
		}
	}
}

static void count_slice(void *data, size_t slice, unsigned worker)
{
	(void)worker;
	const struct counting *counting = data;
	const Scope *scope = counting->rows->scope;
	const Interner *records = scope_records(scope);
	struct batch batch = { .arcs = counting->sets[slice] = arcs_new(counting->rows) };
	struct usual_callees *usual =
		counting->usual ? counting->usual + slice * rows_count(counting->rows) : NULL;
	uint32_t start = (uint32_t)(records->count * (uint64_t)slice / counting->slices);
	uint32_t end = (uint32_t)(records->count * (uint64_t)(slice + 1) / counting->slices);
	if (profile_holds(scope->profile, HOLDS_ARCS) && scope->classes->series_count == 1)
		interner_expect(batch.arcs->ids, (end - start) / 2);
	for (uint32_t id = start; id < end; id++) {
		struct record record = records_get(records, id);
		struct sighting seen = { .amount = record.amount,
					 .series = scope_series(scope, record.head.context),
					 .record = id };
		if (seen.series != NO_ID &&
		    (record.head.kind == RECORD_STACK || record.head.kind == RECORD_ARC))
			count_record(counting, &record, &seen, usual, &batch);
		if (id % RECORDS_PER_CHECK == 0 &&
		    !scope_check_size(scope, batch.arcs->count, NULL))
			break;
	}
	flush(&batch);
}

static void merge_usual_callees(const struct counting *counting, struct batch *batch)
{
	size_t rows = rows_count(counting->rows);
	// The first slice takes in what it can of the others, which spares look-ups. It comes last.
	for (unsigned slice = counting->slices; slice-- > 0;) {
		for (row_id row = 0; row < rows; row++) {
			const struct usual_callees *usual = &counting->usual[slice * rows + row];
			for (unsigned i = 0; i < USUAL_CALLEES && usual_callee(usual, i) != NO_ID;
			     i++) {
				row_id callee = usual_callee(usual, i);
				if (!slice || !add_usual_callee(&counting->usual[row], callee,
								usual->amounts[i]))
					queue(batch, (struct arc){ { row, callee }, NO_ID },
					      &(struct sighting){ .amounts = dense_amounts(
									  &usual->amounts[i], 1) });
			}
		}
	}
	flush(batch);
}

static void merge_set(Arcs *other, struct batch *batch)
{
	sums_finish(other->sums, other->count);
	for (uint32_t id = 0; id < other->count; id++)
		queue(batch, *arc_at(other, id),
		      &(struct sighting){ .amounts = sums_of(other->sums, id) });
	flush(batch);
}

struct site_key {
	uint64_t file, line;
};

// By location, the first one on the same line; NO_ID if it has no line.
static location_id *find_sites(const Scope *scope)
{
	const Profile *profile = scope->profile;
	location_id *site_of = ids_new(profile->locations->count);
	g_autoptr(Interner) lines = interner_new(0);
	g_autofree location_id *firsts = ids_new(profile->locations->count); // by line
	for (location_id id = 0; id < profile->locations->count; id++) {
		struct source_line line = identity_of_line(scope->identities, profile, id);
		// A symbol's own location has the line at which it starts, which made no call.
		if (!line.file || !line.number || location_symbol(profile, id)->location == id)
			continue;
		struct site_key key = { (uintptr_t)line.file, line.number };
		location_id *first = &firsts[interner_add(lines, &key, sizeof key)];
		site_of[id] = *first = MIN(*first, id);
	}
	return site_of;
}

Arcs *count_arcs(const Rows *rows, GError **error)
{
	const Scope *scope = rows->scope;
	size_t records = scope_records(scope)->count;
	// Arc records hardly repeat, so slices would only have to be merged again.
	bool repeats = !profile_holds(scope->profile, HOLDS_ARCS);
	unsigned slices =
		repeats ? CLAMP(records / WORTH_A_THREAD, 1, MAX(scope->query->jobs, 1)) : 1;
	g_autofree Arcs **sets = g_new0(Arcs *, slices);
	g_autofree location_id *site_of = scope->query->call_sites ? find_sites(scope) : NULL;
	struct counting counting = { rows, site_of, slices, sets, NULL };
	size_t lines = (size_t)slices * rows_count(rows);
	if (repeats && !site_of && scope->classes->series_count == 1 && records >= lines &&
	    records <= MOST_USUAL_RECORDS)
		counting.usual = pages_new(lines * sizeof *counting.usual);
	parallel_for(slices, slices, count_slice, &counting);

	g_autoptr(Arcs) arcs = sets[0];
	struct batch batch = { .arcs = arcs };
	if (counting.usual) {
		merge_usual_callees(&counting, &batch);
		pages_free(counting.usual, lines * sizeof *counting.usual);
	}
	for (unsigned slice = 1; slice < slices; slice++) {
		if (scope_check_size(scope, arcs->count, NULL))
			merge_set(sets[slice], &batch);
		arcs_free(sets[slice]);
	}
	return scope_check_size(scope, arcs->count, error) ? g_steal_pointer(&arcs) : NULL;
}
