#include "core_events.h"

static bool is_core_pmu(struct span pmu)
{
	return span_starts(pmu, "cpu_") || span_starts(pmu, "armv") || span_starts(pmu, "apple_");
}

struct naming naming_new(char *own)
{
	struct naming naming = { .own = own };
	const char *first = strchr(own, '/'), *last = strrchr(own, '/');
	if (first == last || !is_core_pmu(span_between(own, first)))
		return naming;
	naming.core = span_dup(span_between(naming.own, first));
	struct span inside = span_between(first + 1, last);
	const char *modifiers = last + 1, *comma = span_find(inside, ",");
	// Terms after an event's name keep their slashes, as in "cycles/period=9/u".
	if (comma && !span_find(span_between(inside.at, comma), "="))
		naming.shared = g_strdup_printf("%.*s/%s", SPAN_ARG(span_between(inside.at, comma)),
						comma + 1);
	else
		naming.shared = g_strdup_printf("%.*s%s%s", SPAN_ARG(inside), *modifiers ? ":" : "",
						modifiers);
	return naming;
}

void naming_clear(void *data)
{
	struct naming *naming = data;
	g_free(naming->own);
	g_free(naming->core);
	g_free(naming->shared);
}

bool joins_other_cores(const Spec *spec, const struct naming *naming, const struct event *event)
{
	return naming->core &&
	       !(spec_has(spec, TAG_EVENT) && strcmp(naming->own, naming->shared) != 0 &&
		 spec_takes_event(spec, event));
}

event_id declare_in_family(struct import *import, struct event event, const struct naming *naming,
			   struct family *family)
{
	struct event shared = event;
	shared.name = family ? naming->shared : naming->own;
	if (!import_takes_event(import, &shared)) {
		// The message for a tag that matches nothing offers the recorded name too.
		import_takes_event(import, &event);
		return NO_ID;
	}
	// Where only one kind of core ran the program, its name says which.
	if (!family || family->sampled < 2)
		return import_event(import, event);
	if (!family->declared)
		family->event = import_event(import, shared);
	family->declared = true;
	return family->event;
}
