// The fields of a sample, in the order in which the kernel writes them.
#include "recording.h"

static uint64_t words_of(uint64_t fields)
{
	return sizeof(uint64_t) * (uint64_t)__builtin_popcountll(fields);
}

static uint64_t word_at(struct cursor body, uint64_t offset)
{
	cursor_skip(&body, offset);
	return cursor_u64(&body);
}

uint32_t sample_attr_by_id(const Recording *recording, struct cursor body)
{
	// Without IDENTIFIER, all events have their id at one place.
	uint64_t fields = recording_attr(recording, 0)->fields;
	if (!(fields & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
		return 0;
	uint64_t before = fields & SAMPLE_IDENTIFIER
				  ? 0
				  : fields & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR);
	return recording_attr_of_id(recording, word_at(body, words_of(before)));
}

static inline uint64_t word_if(uint64_t present, struct cursor *in, uint64_t otherwise)
{
	return present ? cursor_u64(in) : otherwise;
}

static inline void take_counters(uint64_t fields, struct cursor *in, struct sample *sample)
{
	uint64_t times = words_of(fields & (READ_ENABLED | READ_RUNNING)), members = 1;
	// A group has the times once, in front; a single counter has them behind its value.
	if (fields & READ_GROUP) {
		members = cursor_u64(in);
		cursor_skip(in, times);
		times = 0;
	}
	sample->counter_id_offset = sizeof(uint64_t) + times;
	sample->counter_size = sample->counter_id_offset + words_of(fields & (READ_ID | READ_LOST));
	sample->counters = cursor_take(in, members, sample->counter_size);
}

static void take_branches(uint64_t fields, struct cursor *in, struct sample *sample)
{
	uint64_t count = cursor_u64(in);
	word_if(fields & BRANCH_HW_INDEX, in, 0);
	sample->branches = cursor_take(in, count, BRANCH_ENTRY_SIZE);
	if (fields & BRANCH_COUNTERS)
		cursor_take(in, count, sizeof(uint64_t));
}

// In newer recordings a BPF program writes these samples, and their own fields describe that
// program. The thread that waited is in the raw field: its ids, the time waited, and its call
// chain.
static bool take_off_cpu_fields(struct cursor raw, struct sample *sample)
{
	sample->pid = (int32_t)cursor_u32(&raw);
	sample->tid = (int32_t)cursor_u32(&raw);
	sample->period = cursor_u64(&raw);
	sample->chain = cursor_take(&raw, cursor_u64(&raw), sizeof(uint64_t));
	sample->ip = word_at(sample->chain, sizeof MARKER_USER);
	return !raw.overrun;
}

// These fields follow the call chain, and most recordings have none of them.
NEVER_INLINE static bool take_late_fields(const struct attr *attr, struct cursor in,
					  struct sample *sample)
{
	enum { ABI_NONE, ABI_32 };
	uint64_t fields = attr->fields;
	if (fields & SAMPLE_RAW) {
		struct cursor raw = cursor_take(&in, cursor_u32(&in), 1);
		if (attr->is_off_cpu && !take_off_cpu_fields(raw, sample))
			return false;
	}
	if (fields & SAMPLE_BRANCH_STACK)
		take_branches(attr->branch_fields, &in, sample);
	uint64_t abi = word_if(fields & SAMPLE_REGS_USER, &in, ABI_NONE);
	sample->narrow_registers = abi == ABI_32;
	if (abi != ABI_NONE)
		sample->registers = cursor_take(&in, words_of(attr->user_registers), 1);
	uint64_t stack_size = word_if(fields & SAMPLE_STACK_USER, &in, 0);
	if (stack_size) {
		struct cursor copy = cursor_take(&in, stack_size, 1);
		uint64_t valid = cursor_u64(&in);
		sample->stack_is_full = valid >= stack_size;
		sample->stack = cursor_take(&copy, MIN(valid, cursor_left(&copy)), 1);
	}
	return !in.overrun;
}

// Takes the next place if the field is there.
static uint8_t place_if(uint64_t present, uint8_t *end)
{
	*end += present ? sizeof(uint64_t) : 0;
	return present ? *end - sizeof(uint64_t) : 0;
}

struct sample_places sample_places_of(uint64_t fields)
{
	struct sample_places places = { .end = RECORD_HEADER_SIZE };
	place_if(fields & SAMPLE_IDENTIFIER, &places.end);
	places.ip = place_if(fields & SAMPLE_IP, &places.end);
	places.ids = place_if(fields & SAMPLE_TID, &places.end);
	places.time = place_if(fields & SAMPLE_TIME, &places.end);
	place_if(fields & SAMPLE_ADDR, &places.end);
	place_if(fields & SAMPLE_ID, &places.end);
	place_if(fields & SAMPLE_STREAM_ID, &places.end);
	places.cpu = place_if(fields & SAMPLE_CPU, &places.end);
	places.period = place_if(fields & SAMPLE_PERIOD, &places.end);
	return places;
}

// Reads a field that is known to lie within its record.
#define FIELD(record, place, swapped, bits)                                                        \
	cursor_u##bits(&(struct cursor){ (record) + (place), (record) + (place) + (bits) / 8,      \
					 (swapped), false })

ALWAYS_INLINE static inline bool parse(const struct attr *attr, bool swapped, const uint8_t *record,
				       struct sample *sample)
{
	const struct sample_places *places = &attr->places;
	size_t size = FIELD(record, RECORD_SIZE_OFFSET, swapped, 16);
	if (size < places->end)
		return false;
	sample->mode = FIELD(record, RECORD_MISC_OFFSET, swapped, 16) & MODE_MASK;
	sample->ip = places->ip ? FIELD(record, places->ip, swapped, 64) : 0;
	sample->pid = sample->tid = sample->cpu = ANY;
	if (places->ids) {
		sample->pid = (int32_t)FIELD(record, places->ids, swapped, 32);
		sample->tid = (int32_t)FIELD(record, places->ids + sizeof(uint32_t), swapped, 32);
	}
	sample->time = places->time ? FIELD(record, places->time, swapped, 64) : 0;
	if (places->cpu)
		sample->cpu = (int32_t)FIELD(record, places->cpu, swapped, 32);
	if (places->period)
		sample->period = FIELD(record, places->period, swapped, 64);
	else
		sample->period = attr->by_frequency ? 1 : attr->period;
	sample->narrow_registers = sample->stack_is_full = sample->is_sum = false;
	if (G_UNLIKELY(attr->is_off_cpu)) {
		sample->mode = MODE_USER; // the record's own mode is that of the scheduler
		sample->is_sum = sample->time >= FIRST_OFF_CPU_SUM_TIME;
		sample->cpu = sample->is_sum ? ANY : sample->cpu;
	}
	sample->counters = cursor_over(NULL, 0, swapped);
	sample->branches = cursor_over(NULL, 0, swapped);
	sample->registers = cursor_over(NULL, 0, swapped);
	sample->stack = cursor_over(NULL, 0, swapped);

	struct cursor in = { record + places->end, record + size, swapped, false };
	if (attr->fields & SAMPLE_READ)
		take_counters(attr->read_fields, &in, sample);
	sample->chain = cursor_take(&in, word_if(attr->fields & SAMPLE_CALLCHAIN, &in, 0),
				    sizeof(uint64_t));
	if (attr->fields &
	    (SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_REGS_USER | SAMPLE_STACK_USER))
		return take_late_fields(attr, in, sample);
	return !in.overrun;
}

bool sample_parse(const struct attr *attr, bool swapped, const uint8_t *record,
		  struct sample *sample)
{
	// This has the compiler make a quicker copy for our own byte order.
	return swapped ? parse(attr, true, record, sample) : parse(attr, false, record, sample);
}

void trailer_parse(const Recording *recording, struct cursor *body, struct sample *trailer)
{
	*trailer = (struct sample){ .pid = ANY, .tid = ANY, .cpu = ANY };
	const struct attr *attr = recording->attrs->len ? recording_attr(recording, 0) : NULL;
	if (!attr || !attr->has_trailers)
		return;
	if (attr->fields & SAMPLE_IDENTIFIER) {
		uint64_t id = word_at(*body, cursor_left(body) - sizeof id);
		uint32_t index = recording_attr_of_id(recording, id);
		attr = index == NO_ID ? attr : recording_attr(recording, index);
	}
	uint64_t size =
		words_of(attr->fields & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
					 SAMPLE_CPU | SAMPLE_IDENTIFIER));
	if (size > cursor_left(body))
		return;
	struct cursor in = cursor_ahead(*body, cursor_left(body) - size);
	body->end = in.at;
	if (attr->fields & SAMPLE_TID) {
		trailer->pid = (int32_t)cursor_u32(&in);
		trailer->tid = (int32_t)cursor_u32(&in);
	}
	trailer->time = word_if(attr->fields & SAMPLE_TIME, &in, 0);
	cursor_skip(&in, words_of(attr->fields & (SAMPLE_ID | SAMPLE_STREAM_ID)));
	if (attr->fields & SAMPLE_CPU)
		trailer->cpu = (int32_t)cursor_u32(&in);
}
