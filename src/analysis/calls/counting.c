// The records are cut into slices, one for each thread, and each slice is counted into a set of its
// own. Within a slice, two things keep the processor from waiting for memory: a caller's usual
// callees share a cache line, and the other arcs are looked up many at a time.
#include "counting.h"

#include "base/pages.h"
#include "usual_callees.h"

enum { ROWS_AT_ONCE = 512, ROWS_AHEAD = 16, RECORDS_PER_CHECK = 64 };

// One occurrence of an arc, or a sum of them that is merged in.
struct sighting {
	struct amount amount;
	uint32_t series;
	uint32_t stamp; // the same for all arcs of one record; NO_ID for a sum
};

struct batch {
	Arcs *arcs;
	unsigned count;
	struct arc keys[CATALOG_BATCH];
	struct sighting sightings[CATALOG_BATCH];
};

// What is counted of one slice.
struct share {
	Arcs *arcs;
	struct usual_callees *usual; // by row; NULL where they would not pay
};

struct counting {
	const Rows *rows;
	location_id *site_of; // by location; NULL unless call sites are told apart
	bool has_usual_callees;
	unsigned slice_count;
	struct share *shares;
};

static void flush(struct batch *batch)
{
	Arcs *arcs = batch->arcs;
	uint32_t ids[CATALOG_BATCH];
	catalog_add_many(arcs->each, batch->keys, batch->count, ids);
	for (unsigned i = 0; i < batch->count; i++)
		sums_prefetch(arcs->sums, ids[i]);
	for (unsigned i = 0; i < batch->count; i++) {
		struct arc_entry *entry = catalog_at(arcs->each, ids[i]);
		const struct sighting *seen = &batch->sightings[i];
		if (seen->stamp == NO_ID || seen->stamp != entry->stamp)
			sums_add(arcs->sums, ids[i], seen->series, seen->amount);
		entry->stamp = seen->stamp;
	}
	batch->count = 0;
}

static inline void queue(struct batch *batch, struct arc arc, struct sighting seen)
{
	batch->keys[batch->count] = arc;
	batch->sightings[batch->count] = seen;
	if (++batch->count == CATALOG_BATCH)
		flush(batch);
}

// The frames of several records are turned into rows before any is counted. That tells early which
// usual callees will be needed.
struct stretches {
	unsigned count, row_count;
	struct stretch { // of one record's frames
		const location_id *frames;
		uint32_t length;
		struct sighting seen;
	} each[ROWS_AT_ONCE];
	row_id rows[ROWS_AT_ONCE + ROWS_AHEAD]; // those past the last are stale, but are rows
};

static inline void queue_call(const struct counting *counting, const struct stretch *stretch,
			      const row_id *rows, uint32_t caller, struct batch *batch)
{
	location_id site = counting->site_of ? counting->site_of[stretch->frames[caller]] : NO_ID;
	struct arc arc = { { rows[caller], rows[caller - 1] }, site };
	if (is_arc(counting->rows, arc))
		queue(batch, arc, stretch->seen);
}

// Counts calls from `caller` on for as long as they are usual. Returns where that ends.
static inline const row_id *count_usual_calls(struct usual_callees *usual, const row_id *caller,
					      const row_id *end, struct sighting seen)
{
	for (; caller < end; caller++) {
		prefetch(&usual[caller[ROWS_AHEAD]]);
		if (!count_usual_callee(&usual[*caller], caller[-1], seen.stamp, seen.amount))
			break;
	}
	return caller;
}

static void count_stretches(const struct counting *counting, struct stretches *stretches,
			    struct usual_callees *usual, struct batch *batch)
{
	const row_id *rows = stretches->rows;
	for (const struct stretch *at = stretches->each; at < stretches->each + stretches->count;
	     rows += at++->length) {
		for (const row_id *caller = rows + 1, *end = rows + at->length; caller < end;
		     caller++) {
			if (usual &&
			    (caller = count_usual_calls(usual, caller, end, at->seen)) == end)
				break;
			queue_call(counting, at, rows, (uint32_t)(caller - rows), batch);
		}
	}
	stretches->count = stretches->row_count = 0;
}

static void count_record(const struct counting *counting, const struct record *record,
			 struct sighting seen, struct stretches *stretches,
			 struct usual_callees *usual, struct batch *batch)
{
	owner_id owner = rows_owner_of(counting->rows, record->head.context);
	// The stretches of a deep stack overlap by a frame.
	for (uint32_t first = 0, length; first + 1 < record->depth; first += length - 1) {
		length = MIN(record->depth - first, ROWS_AT_ONCE);
		if (stretches->row_count + length > ROWS_AT_ONCE)
			count_stretches(counting, stretches, usual, batch);
		stretches->each[stretches->count++] =
			(struct stretch){ record->frames + first, length, seen };
		rows_of_frames(counting->rows, owner, record->frames + first, length,
			       stretches->rows + stretches->row_count);
		stretches->row_count += length;
	}
}

static size_t usual_size(const struct counting *counting)
{
	return rows_count(counting->rows) * sizeof(struct usual_callees);
}

static void count_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct counting *counting = data;
	const Scope *scope = counting->rows->scope;
	const Interner *records = scope_records(scope);
	struct share *share = &counting->shares[index];
	// The first share takes in the usual callees of all.
	uint32_t rows = rows_count(counting->rows);
	uint32_t expected = !counting->has_usual_callees ? rows
			    : index                      ? 0
							 : (USUAL_CALLEES + 1) * rows;
	struct batch batch = { .arcs = share->arcs = arcs_new(counting->rows, expected) };
	struct stretches stretches = { 0 };
	share->usual = counting->has_usual_callees ? pages_new(usual_size(counting)) : NULL;
	struct slice slice = slice_of(records->count, index, counting->slice_count);
	if (profile_holds(scope->profile, HOLDS_ARCS) && scope->classes->series_count == 1)
		catalog_expect(batch.arcs->each, (slice.end - slice.start) / 2);
	for (uint32_t id = slice.start; id < slice.end; id++) {
		struct record record = records_get(records, id);
		struct sighting seen = { record.amount, scope_series(scope, record.head.context),
					 id + 1 };
		if (seen.series != NO_ID &&
		    (record.head.kind == RECORD_STACK || record.head.kind == RECORD_ARC))
			count_record(counting, &record, seen, &stretches, share->usual, &batch);
		if (id % RECORDS_PER_CHECK == 0 &&
		    !scope_check_size(scope, arcs_count(batch.arcs), NULL))
			break;
	}
	count_stretches(counting, &stretches, share->usual, &batch);
	flush(&batch);
}

// An arc stays out of the first slice's set for as long as its usual callees have room for it.
static void merge_arc(struct share *first, struct batch *batch, struct arc arc, uint32_t series,
		      struct amount amount)
{
	if (first->usual &&
	    add_usual_callee(&first->usual[arc.ends[CALLERS]], arc.ends[CALLEES], amount))
		return;
	if (is_arc(first->arcs->rows, arc))
		queue(batch, arc, (struct sighting){ amount, series, NO_ID });
}

static void merge_set(struct share *first, Arcs *other, struct batch *batch)
{
	sums_finish(other->sums, arcs_count(other));
	for (uint32_t id = 0; id < arcs_count(other); id++) {
		struct amounts amounts = sums_of(other->sums, id);
		for (uint32_t i = 0; i < amounts.count; i++) {
			// Even an arc that weighs nothing is kept.
			if (!i || !amount_is_zero(amounts.values[i]))
				merge_arc(first, batch, *arc_at(other, id),
					  amounts.series ? amounts.series[i] : i,
					  amounts.values[i]);
		}
	}
}

// This comes after the sets are merged. What is then still among the first share's usual callees is
// in no set, and needs no look-up.
static void merge_usual_callees(const struct counting *counting, row_id row, struct batch *batch)
{
	struct share *first = counting->shares;
	for (unsigned index = counting->slice_count; index-- > 0;) {
		const struct usual_callees *usual = &counting->shares[index].usual[row];
		for (unsigned i = 0; i < USUAL_CALLEES && usual_callee(usual, i) != NO_ID; i++) {
			struct arc arc = { { row, usual_callee(usual, i) }, NO_ID };
			if (index)
				merge_arc(first, batch, arc, 0, usual->amounts[i]);
			else if (is_arc(counting->rows, arc))
				sums_add(first->arcs->sums, catalog_append(first->arcs->each, &arc),
					 0, usual->amounts[i]);
		}
	}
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
	unsigned count = repeats ? scope_record_slices(scope) : 1;
	g_autofree struct share *shares = g_new0(struct share, count);
	g_autofree location_id *site_of = scope->query->call_sites ? find_sites(scope) : NULL;
	// What pasted reports state is added later, and would not find the usual callees.
	bool has_usual_callees = repeats && !site_of && !scope->profile->pasted &&
				 scope->classes->series_count == 1 &&
				 records >= (size_t)count * rows_count(rows) &&
				 records < MOST_USUAL_RECORDS;
	struct counting counting = { rows, site_of, has_usual_callees, count, shares };
	parallel_for(count, count, count_slice, &counting);

	g_autoptr(Arcs) arcs = shares->arcs;
	struct batch batch = { .arcs = arcs };
	for (unsigned i = 1; i < count; i++) {
		if (scope_check_size(scope, arcs_count(arcs), NULL))
			merge_set(shares, shares[i].arcs, &batch);
		arcs_free(shares[i].arcs);
	}
	for (row_id row = 0; has_usual_callees && row < rows_count(rows); row++)
		merge_usual_callees(&counting, row, &batch);
	flush(&batch);
	for (unsigned i = 0; has_usual_callees && i < count; i++)
		pages_free(shares[i].usual, usual_size(&counting));
	return scope_check_size(scope, arcs_count(arcs), error) ? g_steal_pointer(&arcs) : NULL;
}
