#include "marking.h"

enum mark_kind mark_kind_of_attr(const struct attr *attr)
{
	if (attr->is_off_cpu)
		return MARK_WAITED;
	if (!(attr->fields & SAMPLE_TIME))
		return NO_MARK;
	if (attr_samples_switches(attr))
		return attr->type == EVENT_SOFTWARE ? MARK_SWITCH_COUNTER : MARK_TRACEPOINT;
	if (attr->type == EVENT_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK)
		return attr->config == SOFTWARE_CPU_CLOCK ? MARK_CPU_CLOCK : MARK_TASK_CLOCK;
	// Above the event's number is the kind of core.
	return attr->type == EVENT_HARDWARE && (uint32_t)attr->config == HARDWARE_CYCLES
		       ? MARK_CYCLES
		       : NO_MARK;
}

unsigned recording_mark_kinds(const Recording *recording)
{
	unsigned kinds = 0;
	for_each_in(const struct attr, attr, recording->attrs)
		kinds |= 1U << mark_kind_of_attr(attr) | (attr->logs_switches ? SWITCH_RECORDS : 0);
	return kinds;
}

struct mark mark_of_sample(const struct attr *attr, const struct sample *sample, uint64_t time)
{
	enum { SECOND = 1000000000 };
	struct mark mark = { time,        sample->period, sample->pid,
			     sample->tid, sample->cpu,    .kind = mark_kind_of_attr(attr) };
	mark.is_partial = kind_in(mark.kind, CLOCK_TICKS) && (attr->user_only || attr->kernel_only);
	// A fixed period of cycles passes for nanoseconds, as it only limits what a tick may claim.
	if (attr->by_frequency && kind_in(mark.kind, TICKS) &&
	    (mark.kind == MARK_CYCLES || !(attr->fields & SAMPLE_PERIOD)))
		mark.period = SECOND / MAX(attr->period, 1);
	if (mark.kind == MARK_WAITED && !sample->time)
		mark.time = LATEST_TIME;
	return mark;
}

struct mark mark_of_record(const Recording *recording, const uint8_t *record)
{
	struct cursor in = cursor_over(record, RECORD_HEADER_SIZE, recording->swapped);
	uint32_t type = cursor_u32(&in);
	uint16_t misc = cursor_u16(&in), size = cursor_u16(&in);
	in.end = record + size;
	struct sample trailer;
	trailer_parse(recording, &in, &trailer);
	struct mark mark = {
		trailer.time, 0, trailer.pid, trailer.tid, trailer.cpu, .kind = NO_MARK
	};
	if (is_switch_record(type)) {
		mark.kind = misc & MISC_SWITCH_OUT ? MARK_LEFT : MARK_RESUMED;
		mark.is_preempted = misc & MISC_SWITCH_PREEMPTED;
		mark.is_system_wide = type == TYPE_SWITCH_CPU_WIDE;
		return mark;
	}
	mark.pid = (int32_t)cursor_u32(&in);
	cursor_skip(&in, type == TYPE_COMM ? 0 : sizeof(int32_t)); // the parent
	mark.tid = (int32_t)cursor_u32(&in);
	if (in.overrun)
		return mark;
	// perf makes up records without a time for what was there before. With -t nothing is
	// inherited, and it lists the main thread although that is not recorded.
	if (!trailer.time && type == TYPE_COMM && recording->attrs->len &&
	    recording_attr(recording, 0)->inherits)
		mark.kind = MARK_LISTED;
	else if (trailer.time && type != TYPE_COMM)
		mark.kind = type == TYPE_FORK ? MARK_BORN : MARK_EXITING;
	else if (trailer.time && misc & MISC_COMM_EXEC)
		mark.kind = MARK_EXEC;
	return mark;
}
