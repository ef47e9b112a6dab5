#include "arc_counter.h"

#include "../scan.h"
#include "base/pages.h"

// The usual callees' stamps have room for twice this many serial numbers.
enum { MOST_USUAL_RECORDS = UINT32_MAX >> USUAL_CALLEES >> 1 };

static size_t usual_size(const Arcs *arcs)
{
	return rows_count(arcs->rows[CALLERS]) * sizeof(struct usual_callees);
}

ArcCounter *arc_counter_new(Arcs *arcs, bool by_caller)
{
	const Scope *scope = arcs->rows[CALLERS]->scope;
	ArcCounter *counter = g_new0(ArcCounter, 1);
	counter->arcs = arcs;
	if (by_caller && scope->classes->series_count == 1 &&
	    scope_records(scope)->count < MOST_USUAL_RECORDS)
		counter->usual = pages_new(usual_size(arcs));
	return counter;
}

static void add_waiting(ArcCounter *counter)
{
	Arcs *arcs = counter->arcs;
	uint32_t ids[CATALOG_BATCH];
	catalog_add_many(arcs->each, counter->keys, counter->waiting, ids);
	for (unsigned i = 0; i < counter->waiting; i++) {
		if (ids[i] < arcs->sums->room)
			prefetch(sums_cell(arcs->sums, ids[i], counter->sightings[i].series));
	}
	for (unsigned i = 0; i < counter->waiting; i++) {
		struct arc_entry *entry = catalog_at(arcs->each, ids[i]);
		const struct sighting *seen = &counter->sightings[i];
		if (first_in_stack(&entry->stamp, seen->serial))
			sums_add(arcs->sums, ids[i], seen->series, seen->amount);
	}
	counter->waiting = 0;
}

void arc_counter_add_to_set(ArcCounter *counter, struct arc arc, const struct sighting *seen)
{
	counter->keys[counter->waiting] = arc;
	counter->sightings[counter->waiting] = *seen;
	if (++counter->waiting == CATALOG_BATCH)
		add_waiting(counter);
}

Arcs *arc_counter_finish(ArcCounter *counter)
{
	Arcs *arcs = counter->arcs;
	add_waiting(counter);
	// No usual callee is in the set yet, so they need no look-up.
	for (row_id row = 0; counter->usual && row < rows_count(arcs->rows[CALLERS]); row++) {
		const struct usual_callees *usual = &counter->usual[row];
		for (unsigned i = 0; i < USUAL_CALLEES && usual->inverted[i]; i++) {
			struct arc arc = { { row, ~usual->inverted[i] }, NO_ID };
			sums_add(arcs->sums, catalog_append(arcs->each, &arc), 0,
				 usual->amounts[i]);
		}
	}
	if (counter->usual)
		pages_free(counter->usual, usual_size(arcs));
	g_free(counter);
	return arcs;
}
