// Each thread counts a slice of the records into a set of its own, and the sets are then merged.
#include "../scan.h"
#include "analysis/arc_counter.h"

enum { RECORDS_PER_CHECK = 64 };

struct counting {
	const Rows *from, *to;
	const location_id *site_of; // by location; NULL unless call sites are told apart
	bool by_caller;             // see arc_counter_new()
	unsigned slices;
	ArcCounter **counters; // by slice
};

// `room` is for the rows of the record's frames.
static void count_record(const struct counting *counting, const struct scan *scan,
			 ArcCounter *counter, GArray *room)
{
	const struct record record = scan->record;
	const struct sighting seen = { record.amount, scan->series, scan->serial };
	if (room->len < record.depth)
		g_array_set_size(room, record.depth);
	arc_counter_begin(counter, scan->series);
	row_id *callers = (row_id *)room->data;
	const Rows *from = counting->from, *to = counting->to;
	owner_id owner = rows_owner_of(from, record.head.context);
	rows_of_frames(from, owner, &record, callers);
	for (uint32_t i = 1; i < record.depth; i++)
		arc_counter_expect(counter, callers[i]);
	const location_id *site_of = counting->site_of;
	const bool takes_all = rows_call_themselves(from);
	for (uint32_t i = 1; from == to && i < record.depth; i++) {
		struct arc arc = { { callers[i], callers[i - 1] },
				   site_of ? site_of[record.frames[i]] : NO_ID };
		if (takes_all || is_arc(from, arc))
			arc_counter_add(counter, arc, &seen);
	}
	for (uint32_t i = 1; from != to && i < record.depth; i++) {
		struct arc arc = { { callers[i], record_row(to, &record, i - 1) }, NO_ID };
		if (row_at(from, callers[i])->key.file)
			arc_counter_add(counter, arc, &seen);
	}
}

static void count_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct counting *counting = data;
	const Rows *rows = counting->from;
	const Scope *scope = rows->scope;
	Arcs *arcs = arcs_new(rows, counting->to,
			      (counting->by_caller ? USUAL_CALLEES + 1 : 1) * rows_count(rows));
	if (profile_holds(scope->profile, HOLDS_ARCS) && scope->classes->series_count == 1)
		catalog_expect(arcs->each, scope_records(scope)->count / 2);
	ArcCounter *counter = counting->counters[index] =
		arc_counter_new(arcs, counting->by_caller ? rows_count(rows) : 0);
	g_autoptr(GArray) room = array_of(row_id);
	for (struct scan scan = scan_slice(scope, index, counting->slices); scan_next(&scan);) {
		if (holds_calls(&scan.record))
			count_record(counting, &scan, counter, room);
		if (scan.serial % RECORDS_PER_CHECK == 0 &&
		    !scope_check_size(scope, arcs_count(arcs), NULL))
			break;
	}
}

// The sums count as one more stack, with that serial number.
static void merge_arcs(ArcCounter *counter, Arcs *other, uint32_t serial)
{
	sums_finish(other->sums, arcs_count(other));
	arc_counter_begin(counter, 0);
	for (uint32_t id = 0; id < arcs_count(other); id++) {
		struct amounts amounts = sums_of(other->sums, id);
		for (uint32_t i = 0; i < amounts.count; i++) {
			// Even an arc that weighs nothing is kept.
			if (i && amount_is_zero(amounts.values[i]))
				continue;
			struct sighting sum = { amounts.values[i], amounts_series(amounts, i), 0 };
			if (other->sums->width > 1) {
				arc_counter_add_to_set(counter, *arc_at(other, id), &sum);
			} else {
				sum.serial = serial;
				arc_counter_add(counter, *arc_at(other, id), &sum);
			}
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

Arcs *count_arcs(const Rows *from, const Rows *to, GError **error)
{
	const Scope *scope = from->scope;
	uint32_t records = scope_records(scope)->count;
	// Arc records hardly repeat, so slices would only have to be merged again.
	bool repeats = !profile_holds(scope->profile, HOLDS_ARCS);
	unsigned slices = repeats ? scope_record_slices(scope) : 1;
	g_autofree ArcCounter **counters = g_new0(ArcCounter *, slices);
	g_autofree location_id *site_of =
		scope->query->call_sites && from == to ? find_sites(scope) : NULL;
	// Statements add to the set later, and must find its arcs.
	bool by_caller = repeats && !site_of && !statement_count(scope->profile) &&
			 records >= (size_t)slices * rows_count(from);
	parallel_for(slices, slices, count_slice,
		     &(struct counting){ from, to, site_of, by_caller, slices, counters });
	for (unsigned i = 1; i < slices; i++) {
		g_autoptr(Arcs) other = arc_counter_finish(counters[i]);
		if (scope_check_size(scope, arcs_count(counters[0]->arcs), NULL))
			merge_arcs(counters[0], other, records + i);
	}
	g_autoptr(Arcs) arcs = arc_counter_finish(counters[0]);
	if (profile_holds(scope->profile, HOLDS_CALL_COSTS))
		bound_recursive_arcs(arcs);
	return scope_check_size(scope, arcs_count(arcs), error) ? g_steal_pointer(&arcs) : NULL;
}
