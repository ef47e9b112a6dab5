// A hybrid CPU has a PMU for each kind of core, and perf opens an event once on each of them. Those
// are one event to the user, unless event: picks one by its own name.
#pragma once

#include "importer.h"

// What an event is called, by itself and together with its like on the other kinds of core.
struct naming {
	char *own;
	char *core;   // tells its kind of core from the others; NULL if it is of no one kind
	char *shared; // "cycles:P" for "cpu_core/cycles/P" and for "cpu_core/cycles:P/"
};

// Takes over `own`.
struct naming naming_new(char *own);
void naming_clear(void *naming);

// Whether the event goes with its like. `event` has its own name.
bool joins_other_cores(const Spec *spec, const struct naming *naming, const struct event *event);

// The events that are one on different kinds of core.
struct family {
	unsigned sampled; // how many of them have samples and are not picked by their own names
	bool declared;
	event_id event;
};

// Declares an event, which has its own name, or else its family, which may be NULL. Returns NO_ID
// if the tags leave it out.
event_id declare_in_family(struct import *import, struct event event, const struct naming *naming,
			   struct family *family);
