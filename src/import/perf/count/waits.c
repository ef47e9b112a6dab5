#include "waits.h"

#include "base/notices.h"

// Smaller shares of the time are not worth a note.
#define NOTABLE_SHARE 0.05
// A few switches lack their samples in any recording, as its events start one after the other.
#define NOTABLE_UNSAMPLED_SHARE 0.01

enum mark_kind { MARK_BORN, MARK_BLOCKED, MARK_PREEMPTED, MARK_RESUMED, MARK_EXITING };

// Something that happened to a thread. Both this and a wait start with their place in the order.
struct place {
	uint64_t time;
	int32_t tid;
};

struct mark {
	struct place place;
	enum mark_kind kind;
	int32_t pid, cpu;
};

struct wait {
	struct place place;
	uint32_t tally, stack;
	bool is_sampled; // else its stack is unknown
};

// What one counting thread has gathered.
struct begun {
	Interner *stacks; // as a table of records
	GArray *waits;
	Interner *first_samples; // a CPU -> the time of its first sample
};

struct Waits {
	Tallies *tallies;
	struct begun *begun; // by tally
	GArray *marks;
	bool has_switches;
	bool skips_switches; // the event does not sample each one
};

Waits *waits_new(Tallies *tallies)
{
	Waits *waits = g_new(Waits, 1);
	*waits = (Waits){ tallies, g_new(struct begun, tallies->count), array_of(struct mark),
			  false, false };
	for (unsigned i = 0; i < tallies->count; i++)
		waits->begun[i] = (struct begun){ records_new(), array_of(struct wait),
						  interner_new(sizeof(uint64_t)) };
	return waits;
}

void waits_free(Waits *waits)
{
	for (unsigned i = 0; i < waits->tallies->count; i++) {
		interner_free(waits->begun[i].stacks);
		g_array_unref(waits->begun[i].waits);
		interner_free(waits->begun[i].first_samples);
	}
	g_free(waits->begun);
	g_array_unref(waits->marks);
	g_free(waits);
}

// Two such events would count each wait twice, so only the most telling one is used.
uint32_t waits_attr(const Recording *recording)
{
	uint32_t best = NO_ID;
	unsigned best_rank = 0;
	for (uint32_t i = 0; i < recording->attrs->len; i++) {
		const struct attr *attr = recording_attr(recording, i);
		unsigned rank = attr->is_off_cpu               ? 3
				: !attr_samples_switches(attr) ? 0
				: attr->type == EVENT_SOFTWARE ? 1
							       : 2;
		if (rank > best_rank) {
			best = i;
			best_rank = rank;
		}
	}
	return best;
}

bool waits_want(uint32_t type)
{
	return type == TYPE_SWITCH || type == TYPE_SWITCH_CPU_WIDE || type == TYPE_FORK ||
	       type == TYPE_EXIT;
}

void waits_add_record(Waits *waits, uint32_t type, uint16_t misc, struct cursor body,
		      const struct sample *trailer)
{
	struct mark mark = { .place = { trailer->time, trailer->tid },
			     .pid = trailer->pid,
			     .cpu = trailer->cpu };
	if (type == TYPE_FORK || type == TYPE_EXIT) {
		cursor_skip(&body, 2 * sizeof(int32_t)); // the process and its parent
		mark.place.tid = (int32_t)cursor_u32(&body);
		mark.kind = type == TYPE_FORK ? MARK_BORN : MARK_EXITING;
	} else {
		waits->has_switches = true;
		mark.kind = !(misc & MISC_SWITCH_OUT)      ? MARK_RESUMED
			    : misc & MISC_SWITCH_PREEMPTED ? MARK_PREEMPTED
							   : MARK_BLOCKED;
	}
	if (mark.place.tid > 0)
		g_array_append_val(waits->marks, mark);
}

bool waits_have_switches(const Waits *waits)
{
	return waits->has_switches;
}

static void add_wait(Waits *waits, unsigned tally, const struct sample *sample,
		     const struct record *stack, bool is_sampled)
{
	// The idle task waits for nothing, and a thread that has lost its id is dead.
	if (sample->tid <= 0)
		return;
	struct begun *begun = &waits->begun[tally];
	struct record empty = { stack->head, stack->depth, stack->frames, { 0 } };
	struct wait wait = { { sample->time, sample->tid },
			     tally,
			     records_add(begun->stacks, &empty, true),
			     is_sampled };
	g_array_append_val(begun->waits, wait);
}

void waits_note_sampling(Waits *waits, unsigned tally, const struct sample *sample)
{
	uint64_t *first =
		interner_put(waits->begun[tally].first_samples, &sample->cpu, sizeof sample->cpu);
	*first = MIN(*first ?: UINT64_MAX, sample->time);
}

void waits_begin(Waits *waits, unsigned tally, const struct sample *sample,
		 const struct record *stack)
{
	add_wait(waits, tally, sample, stack, true);
}

void waits_begin_unsampled(Waits *waits, const struct sample *at, const struct record *stack)
{
	add_wait(waits, 0, at, stack, false);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time);
}

// Moves all waits to the first thread's list, and puts it and the marks in order.
static GArray *put_in_order(Waits *waits)
{
	GArray *all = waits->begun[0].waits;
	for (unsigned i = 1; i < waits->tallies->count; i++) {
		g_array_append_vals(all, waits->begun[i].waits->data, waits->begun[i].waits->len);
		g_array_set_size(waits->begun[i].waits, 0);
	}
	g_array_sort(all, compare_places);
	g_array_sort(waits->marks, compare_places);
	return all;
}

static bool is_switch_out(const struct mark *mark)
{
	return mark->kind == MARK_BLOCKED || mark->kind == MARK_PREEMPTED;
}

// perf logs switches before it enables the event, which it does for one CPU after the other. An
// event that samples its first switch tells by that when it began.
static bool precedes_sampling(const Waits *waits, const struct attr *attr, const struct mark *mark)
{
	if (!attr->has_samples || (!attr->by_frequency && attr->period > 1))
		return false;
	int32_t cpu = attr->fields & SAMPLE_CPU ? mark->cpu : ANY;
	for (unsigned i = 0; i < waits->tallies->count; i++) {
		const Interner *firsts = waits->begun[i].first_samples;
		for (uint32_t id = 0; id < firsts->count; id++) {
			if ((cpu == ANY || cpu == *(const int32_t *)interner_key(firsts, id)) &&
			    *(const uint64_t *)interner_value(firsts, id) <= mark->place.time)
				return false;
		}
	}
	return true;
}

// The kernel takes the sample of a switch just before it writes the record of it.
void waits_find_unsampled(Waits *waits, const struct attr *attr,
			  void (*begin)(void *data, const struct sample *at), void *data)
{
	const GArray *all = put_in_order(waits);
	waits->skips_switches = attr->by_frequency || attr->period > 1;
	unsigned next = 0, sampled = all->len; // `begin` appends to the list
	for_each_in(const struct mark, mark, waits->marks) {
		bool has_sample = false;
		for (; next < sampled; next++) {
			const struct wait *wait = &g_array_index(all, struct wait, next);
			if (compare_places(wait, mark) >= (is_switch_out(mark) ? 1 : 0))
				break;
			has_sample = wait->place.tid == mark->place.tid;
		}
		if (is_switch_out(mark) && !has_sample && !precedes_sampling(waits, attr, mark))
			begin(data, &(struct sample){ .time = mark->place.time,
						      .pid = mark->pid,
						      .tid = mark->place.tid,
						      .cpu = mark->cpu });
	}
}

// Steps through the marks in order, beside the waits.
struct walk {
	const struct mark *next, *end;
	int32_t exiting; // the thread whose exit was last passed, unless its id has been reused
};

enum outcome {
	RESUMED,
	STILL_WAITING, // when the recording ended
	DEAD,          // this was the thread's last switch
	END_LOST,      // the thread ran again, but the record that says when is missing
};

// `later` is the wait after this one in the order, or NULL. *until is set if the thread resumed.
static enum outcome follow(struct walk *walk, const struct wait *wait, const struct wait *later,
			   uint64_t *until, bool *preempted)
{
	int32_t tid = wait->place.tid;
	for (; walk->next < walk->end && compare_places(walk->next, wait) < 0; walk->next++) {
		if (walk->next->kind == MARK_EXITING || walk->next->kind == MARK_BORN)
			walk->exiting =
				walk->next->kind == MARK_EXITING ? walk->next->place.tid : 0;
	}
	bool waits_again = later && later->place.tid == tid;
	bool has_left = false;
	for (const struct mark *mark = walk->next; mark < walk->end && mark->place.tid == tid;
	     mark++) {
		if (waits_again && mark->place.time > later->place.time)
			break;
		if (mark->kind == MARK_RESUMED) {
			*until = mark->place.time;
			return RESUMED;
		}
		if (!is_switch_out(mark) || has_left)
			return mark->kind == MARK_BORN ? DEAD : END_LOST;
		has_left = true;
		*preempted = mark->kind == MARK_PREEMPTED;
	}
	return waits_again ? END_LOST : walk->exiting == tid ? DEAD : STILL_WAITING;
}

struct sums {
	double all, preempted, unfinished, unsampled; // in nanoseconds
	uint64_t lost;
};

static void tell_sums(const Waits *waits, struct import *import, const char *name, struct sums sums,
		      unsigned count)
{
	if (sums.lost)
		import_tell(import, &(struct concern){ name, (double)sums.lost, count, NULL },
			    WARNING
			    "{input}: left out {part} waits ({share}) whose end was not recorded; "
			    "record on all CPUs, and with a larger buffer (-m)");
	if (sums.unsampled > NOTABLE_UNSAMPLED_SHARE * sums.all)
		import_tell(
			import, &(struct concern){ name, sums.unsampled, sums.all, NULL },
			WARNING
			"{input}: {share} of the time is in waits without a sample, whose stacks "
			"are " UNKNOWN_IMAGE "; record %s",
			waits->skips_switches ? "with -c 1"
					      : "in the kernel too, and with a larger buffer (-m) "
						"if samples were lost");
	if (sums.unfinished > NOTABLE_SHARE * sums.all)
		import_tell(import, &(struct concern){ name, sums.unfinished, sums.all, NULL },
			    NOTE "{input}: {share} of the time is in waits that outlasted the "
				 "recording, and count up to its last record");
	if (sums.preempted > NOTABLE_SHARE * sums.all)
		import_tell(
			import, &(struct concern){ name, sums.preempted, sums.all, NULL },
			NOTE
			"{input}: for {share} of the time, threads had been preempted and waited "
			"only for a CPU");
}

// A thread leaves the CPU in the scheduler, so own samples say nothing of why it waited.
static void tell_of_views(struct import *import)
{
	const struct needs *needs = &import->options->needs;
	if (import->spec->exclude_dependent)
		import_note(import, "every wait ends in the kernel, so -x leaves it out; drop -x%s",
			    needs->calls ? "" : ", and use --children or --tree=top-down");
	else if (needs->symbols && !needs->calls)
		import_note(import,
			    "every wait ends in the scheduler; --children or --tree=top-down "
			    "shows the code that waited");
}

static void add_to_tallies(const Waits *waits)
{
	for (unsigned i = 0; i < waits->tallies->count; i++) {
		for (uint32_t id = 0; id < waits->begun[i].stacks->count; id++) {
			struct record record = records_get(waits->begun[i].stacks, id);
			if (record.amount.samples)
				tally_add(&waits->tallies->each[i], &record);
		}
	}
}

static uint64_t time_after(uint64_t start, uint64_t span)
{
	return start + MIN(span, UINT64_MAX - start);
}

void waits_weigh(Waits *waits, struct import *import, const char *name, uint64_t start,
		 uint64_t end)
{
	const GArray *all = put_in_order(waits);
	// A wait without a sample may begin before the first sample, from which time: counts.
	uint64_t earliest = import->taken.start ? time_after(start, import->taken.start) : 0;
	uint64_t latest = time_after(start, import->taken.end);
	const struct mark *marks = (const struct mark *)waits->marks->data;
	struct walk walk = { marks, marks + waits->marks->len, 0 };
	struct sums sums = { 0 };
	for_each_in(const struct wait, wait, all) {
		uint64_t until = end;
		bool preempted = false;
		enum outcome outcome = follow(&walk, wait, wait + 1 < wait_end ? wait + 1 : NULL,
					      &until, &preempted);
		sums.lost += outcome == END_LOST;
		uint64_t from = MAX(wait->place.time, earliest), to = MIN(until, latest);
		if (outcome == DEAD || outcome == END_LOST || from >= to)
			continue;
		// The sample's period does not count, as the other switches are waits of their own.
		double time = (double)(to - from);
		amount_add(interner_value(waits->begun[wait->tally].stacks, wait->stack),
			   (struct amount){ 1, time });
		sums.all += time;
		sums.unsampled += wait->is_sampled ? 0 : time;
		sums.preempted += preempted ? time : 0;
		sums.unfinished += outcome == STILL_WAITING ? time : 0;
	}
	add_to_tallies(waits);
	tell_sums(waits, import, name, sums, all->len);
	tell_of_views(import);
}
