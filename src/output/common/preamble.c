#include "preamble.h"

#include "labels.h"

static void put_event(Writer *out, const struct event *event)
{
	if (!strcmp(event->name, TIMER_EVENT) && !event->period_varies)
		return put_text(out, "Profiling through timer interrupt\n");
	put_format(out,
		   "Counted %s events (%s) with a unit mask of 0x%02x (%s) count %" PRIu64 "%s\n",
		   event->name, event->description, event->unit_mask, event->mask_description,
		   event->period, event->period_varies ? " (weighted by period)" : "");
}

// opreport knows one axis at a time. With more, each further one is added to the column's line.
static void put_column(Writer *out, const struct class_side *class, struct axes axes,
		       uint32_t event_number)
{
	static const char *const openings[KEYS] = { [KEY_PROCESS] =
							    "Processes with a thread group ID of ",
						    [KEY_THREAD] = "Processes with a thread ID of ",
						    [KEY_CPU] = "Samples on CPU " };
	enum key first = (enum key)g_bit_nth_lsf(axes.keys, -1);
	int32_t id = label_id(class->labels, first), cpu = label_id(class->labels, KEY_CPU);
	put_text(out, openings[first]);
	if (id == ANY)
		put_text(out, "all");
	else
		put_number(out, id);
	if (axes.keys & BY_CPU && first != KEY_CPU && cpu != ANY)
		put_format(out, ", on CPU %d", cpu);
	if (axes.event)
		put_format(out, ", event %u", event_number);
	put_char(out, '\n');
}

void put_preamble(Writer *out, const Scope *scope)
{
	// opreport heads a comparison with its first profile, the old one.
	enum side side = scope->query->comparison == COMPARE_BRACES ? SIDE_BASELINE : SIDE_MAIN;
	const struct machine *machine = &scope->profile->machines[side];
	put_format(out, "CPU: %s", machine->name ?: "unknown");
	if (machine->mhz)
		put_format(out, ", speed %s MHz (estimated)", machine->mhz);
	put_char(out, '\n');

	// Events are numbered from 1 as they are listed.
	g_autofree uint32_t *numbers = g_new0(uint32_t, scope->profile->events->len);
	for (uint32_t i = 0, count = 0; i < scope->classes->count; i++) {
		const struct class_side *class = scope_side(scope, i, side);
		if (!numbers[class->event_id]) {
			numbers[class->event_id] = ++count;
			put_event(out, &class->event);
		}
	}
	struct axes axes = axes_of(scope);
	for (uint32_t i = 0; axes.keys && i < scope->classes->count; i++)
		put_column(out, scope_side(scope, i, side), axes,
			   numbers[scope_side(scope, i, side)->event_id]);
}
