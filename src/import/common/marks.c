#include "marks.h"

#include "importer.h"

enum mark_kind mark_kind_of_event(struct span name)
{
	static const struct {
		const char *name;
		enum mark_kind kind;
	} events[] = {
		{ "cpu-clock", MARK_CPU_CLOCK },
		{ "task-clock", MARK_TASK_CLOCK },
		{ "sched:sched_switch", MARK_TRACEPOINT },
		{ "context-switches", MARK_SWITCH_COUNTER },
		{ "cs", MARK_SWITCH_COUNTER },
		{ "cycles", MARK_CYCLES },
		{ "cpu-cycles", MARK_CYCLES },
		{ PERF_OFF_CPU_EVENT, MARK_WAITED },
	};
	// The kind of core may come first, and modifiers or terms may follow.
	const char *slash = memchr(name.at, '/', name.size);
	if (slash && (span_starts(name, "cpu/") || span_starts(name, "cpu_")))
		name = span_between(slash + 1, span_end(name));
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		struct span rest = name;
		if (span_take(&rest, events[i].name) && (!rest.size || strchr(":/,", *rest.at)))
			return events[i].kind;
	}
	return NO_MARK;
}
