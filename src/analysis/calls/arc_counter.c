#include "analysis/arc_counter.h"

#include "../scan.h"
#include "base/pages.h"

// The usual callees' stamps have room for twice this many serial numbers.
enum { MOST_USUAL_RECORDS = UINT32_MAX >> USUAL_CALLEES >> 1 };

ArcCounter *arc_counter_new(Arcs *arcs, uint32_t callers)
{
	ArcCounter *counter = g_new0(ArcCounter, 1);
	counter->arcs = arcs;
	if (callers && scope_records(arcs->rows[CALLEES]->scope)->count < MOST_USUAL_RECORDS) {
		counter->callers = callers;
		counter->usual = pages_new(callers * sizeof *counter->usual);
	}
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
		if (!seen->serial || first_in_stack(&entry->stamp, seen->serial))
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

static void move_usual_to_set(ArcCounter *counter)
{
	Arcs *arcs = counter->arcs;
	for (uint32_t caller = 0; caller < counter->callers; caller++) {
		struct usual_callees *usual = &counter->usual[caller];
		for (unsigned i = 0; i < USUAL_CALLEES && usual->inverted[i]; i++) {
			struct arc arc = { { caller, ~usual->inverted[i] }, NO_ID };
			struct sighting sum = { usual->amounts[i], counter->series, 0 };
			// With one series, no usual callee is in the set yet.
			if (arcs->sums->width == 1)
				sums_add(arcs->sums, catalog_append(arcs->each, &arc), 0,
					 sum.amount);
			else
				arc_counter_add_to_set(counter, arc, &sum);
		}
		*usual = (struct usual_callees){ 0 };
	}
}

void arc_counter_turn_to(ArcCounter *counter, uint32_t series)
{
	move_usual_to_set(counter);
	counter->series = series;
	counter->strangers = 0;
}

Arcs *arc_counter_finish(ArcCounter *counter)
{
	Arcs *arcs = counter->arcs;
	move_usual_to_set(counter);
	add_waiting(counter);
	pages_free(counter->usual, counter->callers * sizeof *counter->usual);
	g_free(counter);
	return arcs;
}
