// Which events of the profile a recording's attrs become.
#pragma once

#include "../format/recording.h"

// Returns the recorded name, or else perf's generic one. The caller frees it.
char *attr_name(const struct attr *attr);

// Declares the events that the tags take. Returns the event of each attr, or NO_ID for one that
// is left out. The caller frees the array.
event_id *events_declare(struct import *import, const Recording *recording);
