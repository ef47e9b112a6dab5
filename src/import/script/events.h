// Turns the names of events in the text into events of the profile.
#pragma once

#include "../common/importer.h"

typedef struct ScriptEvents ScriptEvents;

ScriptEvents *script_events_new(struct import *import);
void script_events_free(ScriptEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptEvents, script_events_free)

// Every name must be noted before any is asked for, as a hybrid CPU's events depend on each other.
void script_events_note(ScriptEvents *events, struct span name);
// NO_ID if the tags leave the event out. `period` is 0 if it varies.
event_id script_events_find(ScriptEvents *events, struct span name, uint64_t period);
