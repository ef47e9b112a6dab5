// The events of sessions, whose sample files and recordings all add up.
#pragma once

#include "importer.h"

// Does what import_event() does, except that within one input an event of the same name, period,
// unit and unit mask is the same event. If unit masks are merged, it has the bits of them all.
event_id import_session_event(struct import *import, struct event event);
