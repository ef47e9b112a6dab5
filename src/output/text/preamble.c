#include "text.h"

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
static void put_column(Writer *out, const struct class *class, struct axes axes,
		       uint32_t event_number)
{
	int32_t id = axes.tid ? class->tid : axes.pid ? class->pid : class->cpu;
	put_text(out, axes.tid   ? "Processes with a thread ID of "
		      : axes.pid ? "Processes with a thread group ID of "
				 : "Samples on CPU ");
	if (id == ANY)
		put_text(out, "all");
	else
		put_number(out, id);
	if (axes.cpu && (axes.tid || axes.pid) && class->cpu != ANY)
		put_format(out, ", on CPU %d", class->cpu);
	if (axes.event)
		put_format(out, ", event %u", event_number);
	put_char(out, '\n');
}

void put_preamble(Writer *out, const Table *table)
{
	// opreport heads a comparison with its first profile, the old one.
	enum side side = table->query->comparison == COMPARE_BRACES ? SIDE_BASELINE : SIDE_MAIN;
	const struct machine *machine = &table->profile->machines[side];
	put_format(out, "CPU: %s", machine->name ?: "unknown");
	if (machine->mhz)
		put_format(out, ", speed %s MHz (estimated)", machine->mhz);
	put_char(out, '\n');

	const struct class *classes = table->classes + (size_t)side * table->class_count;
	g_autofree uint32_t *numbers = g_new0(uint32_t, table->profile->events->len);
	for (uint32_t i = 0, count = 0; i < table->class_count; i++) {
		if (!numbers[classes[i].event]) {
			numbers[classes[i].event] = ++count;
			put_event(out, profile_event(table->profile, classes[i].event));
		}
	}
	struct axes axes = axes_of(table);
	for (uint32_t i = 0; (axes.tid || axes.pid || axes.cpu) && i < table->class_count; i++)
		put_column(out, &classes[i], axes, numbers[classes[i].event]);
}
