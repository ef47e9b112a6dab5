#include "events.h"

#include "../common/core_events.h"

struct named_event {
	struct naming naming;
	struct family *family; // NULL if it stands alone
	event_id id;           // NO_ID until it is declared
};

struct ScriptEvents {
	struct import *import;
	Interner *named;    // own name -> struct named_event
	Interner *families; // shared name -> struct family
};

ScriptEvents *script_events_new(struct import *import)
{
	ScriptEvents *events = g_new(ScriptEvents, 1);
	*events = (ScriptEvents){ import, interner_new(sizeof(struct named_event)),
				  interner_new(sizeof(struct family)) };
	return events;
}

void script_events_free(ScriptEvents *events)
{
	for (uint32_t id = 0; id < events->named->count; id++)
		naming_clear(&((struct named_event *)interner_value(events->named, id))->naming);
	interner_free(events->named);
	interner_free(events->families);
	g_free(events);
}

void script_events_note(ScriptEvents *events, struct span name)
{
	struct named_event *named = interner_put(events->named, name.at, name.size);
	if (named->naming.own)
		return;
	*named = (struct named_event){ naming_new(span_dup(name)), NULL, NO_ID };
	const struct naming *naming = &named->naming;
	if (joins_other_cores(events->import->spec, naming,
			      &(struct event){ .name = naming->own })) {
		named->family =
			interner_put(events->families, naming->shared, strlen(naming->shared));
		named->family->sampled++;
	}
}

event_id script_events_find(ScriptEvents *events, struct span name, uint64_t period)
{
	struct import *import = events->import;
	struct named_event *named = interner_put(events->named, name.at, name.size);
	struct event event = { .name = named->naming.own,
			       .period = period,
			       .period_varies = !period };
	if (named->id == NO_ID) {
		named->id = declare_in_family(import, event, &named->naming, named->family);
	} else {
		// count: may take some samples of an event and leave others.
		event.name = named->family ? named->naming.shared : event.name;
		if (!import_takes_event(import, &event))
			return NO_ID;
	}
	if (named->id != NO_ID)
		profile_note_period(import->profile, named->id, period, !period);
	return named->id;
}
