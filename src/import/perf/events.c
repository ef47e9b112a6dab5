#include "events.h"

#include "waits.h"

// Returns the recorded name, or else perf's generic one. The caller frees it.
static char *attr_name(const struct attr *attr)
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

// A hybrid CPU has a PMU for each kind of core, and perf opens an event once on each of them.
static bool is_core_pmu(struct span pmu)
{
	return span_starts(pmu, "cpu_") || span_starts(pmu, "armv") || span_starts(pmu, "apple_");
}

// What an attr is called, by itself and together with its like on the other kinds of core.
struct naming {
	char *own;
	char *core;   // tells its kind of core from the others; NULL if it is of no one kind
	char *shared; // "cycles:P" for "cpu_core/cycles/P" and for "cpu_core/cycles:P/"
};

static struct naming naming_of(const struct attr *attr)
{
	struct naming naming = { .own = attr_name(attr) };
	const char *first = strchr(naming.own, '/'), *last = strrchr(naming.own, '/');
	bool is_hardware = attr->type == EVENT_HARDWARE || attr->type == EVENT_HARDWARE_CACHE;
	if (first != last && is_core_pmu(span_between(naming.own, first))) {
		naming.core = span_dup(span_between(naming.own, first));
		struct span inside = span_between(first + 1, last);
		const char *modifiers = last + 1, *comma = span_find(inside, ",");
		// Terms after an event's name keep their slashes, as in "cycles/period=9/u".
		if (comma && !span_find(span_between(inside.at, comma), "="))
			naming.shared = g_strdup_printf(
				"%.*s/%s", SPAN_ARG(span_between(inside.at, comma)), comma + 1);
		else
			naming.shared = g_strdup_printf("%.*s%s%s", SPAN_ARG(inside),
							*modifiers ? ":" : "", modifiers);
	} else if (is_hardware && attr->config >> CONFIG_PMU_SHIFT) {
		naming.core = g_strdup_printf("%" PRIu64, attr->config >> CONFIG_PMU_SHIFT);
		naming.shared = g_strdup(naming.own);
	}
	return naming;
}

static void naming_clear(void *data)
{
	struct naming *naming = data;
	g_free(naming->own);
	g_free(naming->core);
	g_free(naming->shared);
}

// The attrs that are one event on different kinds of core.
struct family {
	unsigned sampled; // how many of them have samples and are not picked by their own names
	bool declared;
	event_id event;
};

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

// Whether event: names the attr with its kind of core, which then stays apart from the others.
static bool is_picked(const Spec *spec, const struct attr *attr, const struct naming *naming)
{
	struct event own = event_of(attr, naming->own);
	return spec_has(spec, TAG_EVENT) && strcmp(naming->own, naming->shared) != 0 &&
	       spec_takes_event(spec, &own);
}

static event_id declare(struct import *import, const struct attr *attr, const struct naming *naming,
			struct family *family)
{
	struct event event = event_of(attr, family ? naming->shared : naming->own);
	if (!import_takes_event(import, &event)) {
		// The message for a tag that matches nothing offers the recorded name too.
		event.name = naming->own;
		import_takes_event(import, &event);
		return NO_ID;
	}
	// Where only one kind of core ran the program, its name says which.
	if (!family || family->sampled < 2)
		return import_event(import, event_of(attr, naming->own));
	if (!family->declared)
		family->event = import_event(import, event);
	family->declared = true;
	return family->event;
}

static event_id *declare_off_cpu(struct import *import, const Recording *recording)
{
	event_id *events = ids_new(recording->attrs->len);
	struct event event = { .name = OFF_CPU_EVENT, .period_varies = true };
	if (import_takes_event(import, &event))
		events[waits_attr(recording)] = import_event(import, event);
	return events;
}

event_id *events_declare(struct import *import, const Recording *recording)
{
	if (import->options->off_cpu)
		return declare_off_cpu(import, recording);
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
		if (naming.core && !is_picked(import->spec, attr, &naming)) {
			family[i] = family_of(families, repeats, &naming);
			family[i]->sampled += attr->has_samples;
		}
	}
	event_id *events = ids_new(count);
	for (uint32_t i = 0; i < count; i++)
		events[i] = declare(import, recording_attr(recording, i),
				    &g_array_index(namings, struct naming, i), family[i]);
	return events;
}
