#include "events.h"

#include "../../common/core_events.h"
#include "../../common/session_events.h"
#include "import/operf.h"

char *attr_name(const struct attr *attr)
{
	static const char *const generic[][SOFTWARE_BPF_OUTPUT + 1] = {
		[EVENT_HARDWARE] = { "cycles", "instructions", "cache-references", "cache-misses",
				     "branches", "branch-misses", "bus-cycles",
				     "stalled-cycles-frontend", "stalled-cycles-backend",
				     "ref-cycles" },
		[EVENT_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults", "context-switches",
				     "cpu-migrations", "minor-faults", "major-faults",
				     "alignment-faults", "emulation-faults", "dummy",
				     "bpf-output" },
	};
	if (attr->name)
		return g_strdup(attr->name);
	const char *modifier = attr->user_only ? ":u" : attr->kernel_only ? ":k" : "";
	uint32_t config = (uint32_t)attr->config; // without the kind of core
	if (attr->type < G_N_ELEMENTS(generic) && config < G_N_ELEMENTS(generic[0]) &&
	    generic[attr->type][config])
		return g_strconcat(generic[attr->type][config], modifier, NULL);
	return g_strdup_printf("type%u/config=0x%" PRIx64 "/%s", attr->type, attr->config,
			       modifier);
}

// Without a PMU in its name, a hardware event may still have one in its configuration.
static struct naming naming_of(const struct attr *attr)
{
	struct naming naming = naming_new(attr_name(attr));
	bool is_hardware = attr->type == EVENT_HARDWARE || attr->type == EVENT_HARDWARE_CACHE;
	if (!naming.core && is_hardware && attr->config >> CONFIG_PMU_SHIFT) {
		naming.core = g_strdup_printf("%" PRIu64, attr->config >> CONFIG_PMU_SHIFT);
		naming.shared = g_strdup(naming.own);
	}
	return naming;
}

// An event may be recorded twice. Its Nth attr on one kind of core goes with the Nth on the others.
static struct family *family_of(Interner *families, Interner *repeats, const struct naming *naming)
{
	g_autofree char *on_core = g_strconcat(naming->core, "/", naming->shared, NULL);
	unsigned *earlier = interner_put(repeats, on_core, strlen(on_core));
	g_autofree char *key = g_strdup_printf("%u/%s", (*earlier)++, naming->shared);
	return interner_put(families, key, strlen(key));
}

static struct event event_of(const struct attr *attr, const char *name)
{
	return (struct event){ .name = name,
			       .description = attr->is_off_cpu ? OFF_CPU_DESCRIPTION : NULL,
			       .unit = attr->is_off_cpu ? UNIT_NANOSECONDS : NULL,
			       .period = attr->period,
			       .period_varies = attr->by_frequency || attr->is_off_cpu };
}

// All that --wall or --off-cpu has weighed is counted for the first attr.
static event_id *declare_waits(struct import *import, const Recording *recording)
{
	event_id *events = ids_new(recording->attrs->len);
	struct event event = { .name = import_waits_event(import), .period_varies = true };
	if (import_takes_event(import, &event))
		*events = import_event(import, event);
	return events;
}

// Returns what operf said of the attr's event, or NULL. To the name that it was given, perf may
// have added modifiers, and a kind of core.
static const struct operf_event *stated_event(const OperfRecording *operf,
					      const struct naming *naming)
{
	struct span name = span_of(naming->shared ?: naming->own);
	if (!operf || !span_take(&name, OPERF_EVENT))
		return NULL;
	uint64_t number = g_ascii_strtoull(name.at, NULL, 10);
	return number && number <= operf->events->len
		       ? &g_array_index(operf->events, struct operf_event, number - 1)
		       : NULL;
}

static event_id declare_stated(struct import *import, const struct attr *attr,
			       const struct operf_event *stated)
{
	struct event event = { .name = stated->name,
			       .description = stated->description,
			       .mask_description = stated->mask_description,
			       .unit = stated->by_clock ? UNIT_NANOSECONDS : NULL,
			       .unit_mask = stated->unit_mask,
			       .period = stated->count };
	// operf may have had to raise the count, and count: takes either.
	bool is_taken_as_asked = spec_takes_event(import->spec, &event);
	struct event recorded = event;
	recorded.period = attr->period;
	return import_takes_event(import, is_taken_as_asked ? &event : &recorded)
		       ? import_session_event(import, recorded)
		       : NO_ID;
}

event_id *events_declare(struct import *import, const Recording *recording)
{
	if (import_waits_event(import))
		return declare_waits(import, recording);
	uint32_t count = recording->attrs->len;
	g_autoptr(GArray) namings = array_of(struct naming);
	g_array_set_clear_func(namings, naming_clear);
	g_autoptr(Interner) families = interner_new(sizeof(struct family));
	g_autoptr(Interner) repeats = interner_new(sizeof(unsigned));
	g_autofree struct family **family = g_new0(struct family *, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct attr *attr = recording_attr(recording, i);
		struct naming naming = naming_of(attr);
		g_array_append_val(namings, naming);
		struct event event = event_of(attr, naming.own);
		if (joins_other_cores(import->spec, &naming, &event)) {
			family[i] = family_of(families, repeats, &naming);
			family[i]->sampled += attr->has_samples;
		}
	}
	event_id *events = ids_new(count);
	for (uint32_t i = 0; i < count; i++) {
		const struct naming *naming = &g_array_index(namings, struct naming, i);
		const struct attr *attr = recording_attr(recording, i);
		const struct operf_event *stated = stated_event(import->operf, naming);
		if (stated)
			events[i] = declare_stated(import, attr, stated);
		else if (!import->operf || attr->has_samples)
			events[i] = declare_in_family(import, event_of(attr, naming->own), naming,
						      family[i]);
	}
	return events;
}
