#include "labels.h"

#include <math.h>

struct axes axes_of(const Table *table)
{
	struct axes axes = { 0 };
	const struct class *first = table->classes;
	for (const struct class *class = first; class < first + table->class_count; ++class) {
		axes.event |= class->event != first->event;
		axes.pid |= class->pid != first->pid;
		axes.tid |= class->tid != first->tid;
		axes.cpu |= class->cpu != first->cpu;
	}
	axes.pid &= !axes.tid;
	return axes;
}

char *class_label(const Table *table, uint32_t column)
{
	const struct class *class = &table->classes[column];
	const struct event *event = table_event(table, column);
	GString *label = g_string_new(event->name);
	if (event->unit_mask)
		g_string_append_printf(label, ":0x%02x", event->unit_mask);
	if (class->tid != ANY)
		g_string_append_printf(label, " tid:%d", class->tid);
	else if (class->pid != ANY)
		g_string_append_printf(label, " tgid:%d", class->pid);
	if (class->cpu != ANY)
		g_string_append_printf(label, " cpu:%d", class->cpu);
	return g_string_free(label, false);
}

int64_t whole_weight(struct amount amount)
{
	return (int64_t)CLAMP(round(amount.weight), -0x1p62, 0x1p62);
}

int64_t plain_value(const Table *table, uint32_t column, struct amount amount)
{
	return table_event(table, column)->period_varies ? whole_weight(amount) : amount.samples;
}
