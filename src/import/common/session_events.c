#include "session_events.h"

event_id import_session_event(struct import *import, struct event event)
{
	// The table's other keys are shorter. Its value is one more than the event's id.
	uint64_t key[] = { (uintptr_t)profile_text(import->profile, event.name), event.period,
			   event.unit != NULL,
			   import->options->merges_unit_masks ? 0 : event.unit_mask };
	uint32_t *known = interner_put(import->ordinals, key, sizeof key);
	event_id id = *known ? *known - 1 : import_event(import, event);
	*(uint32_t *)interner_put(import->ordinals, key, sizeof key) = id + 1;
	profile_event(import->profile, id)->unit_mask |= event.unit_mask;
	return id;
}
