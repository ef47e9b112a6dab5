#include "thread_times.h"

#include "timing.h"

// A tick stands for at most so many of its periods. Chance does not make longer gaps, but lost
// samples and a timer that starts late do.
enum { LONGEST_GAP = 16 };

struct life {
	enum { UNSEEN, ON_CPU, OFF_CPU } phase;
	int32_t pid;
	uint64_t since;     // the stamp up to which its time is accounted for
	struct payer payer; // of its last mark
	bool is_listed, is_exiting;

	// Off the CPU.
	struct entry wait;
	enum mark_kind left_by; // the last mark of that switch
	bool has_ticked;

	// Time on the CPU since its last tick.
	GArray *portions; // or NULL
	uint64_t unclaimed;
	struct payer tick;
	uint64_t reach; // how much more that tick may claim
};

void threads_init(struct threads *threads, struct ledger *ledger)
{
	*threads = (struct threads){ ledger, interner_new(sizeof(struct life)), interner_new(0),
				     .clock = NO_MARK };
}

static struct life *life_at(const struct threads *threads, uint32_t id)
{
	return interner_value(threads->by_id, id);
}

void threads_clear(struct threads *threads)
{
	for (uint32_t id = 0; id < threads->by_id->count; id++)
		g_clear_pointer(&life_at(threads, id)->portions, g_array_unref);
	interner_free(threads->by_id);
	interner_free(threads->sampled_cpus);
}

static struct entry entry_of(struct payer payer, enum state state, enum basis basis)
{
	return (struct entry){ payer, state, basis, RECORD_STACK, { 0, 0 } };
}

// Returns the stamps from the last mark to that one.
static struct stretch pass_time(struct life *life, uint64_t time)
{
	struct stretch passed = { life->since, MAX(life->since, time) };
	life->since = passed.end;
	return passed;
}

static void run_until(const struct threads *threads, struct life *life, uint64_t time)
{
	struct stretch stamps = pass_time(life, time);
	if (!threads->ledger->import->options->wall)
		return;
	GArray *portions = life->portions = life->portions ?: array_of(struct portion);
	life->unclaimed += stretch_length(stamps);
	for (struct portion next;
	     ledger_next_portion(threads->ledger, STATE_RUNNING, &stamps, &next);) {
		struct portion *last =
			portions->len ? &g_array_index(portions, struct portion, portions->len - 1)
				      : NULL;
		if (last && last->is_taken == next.is_taken && last->slice.end == next.slice.end)
			last->length += next.length;
		else
			g_array_append_val(portions, next);
	}
}

// Gives the last tick as much of the unclaimed time as it reaches: the end of it, or the start.
static void claim(const struct threads *threads, struct life *life, bool takes_end)
{
	uint64_t claimed = MIN(life->unclaimed, life->reach);
	struct entry first = entry_of(life->tick, STATE_RUNNING, BASIS_SAMPLE);
	struct entry second = entry_of(life->payer, STATE_RUNNING, BASIS_RUN_WITHOUT_TICK);
	uint64_t to_first = takes_end ? life->unclaimed - claimed : claimed;
	for (unsigned i = 0; life->unclaimed && i < life->portions->len; i++) {
		struct portion head = g_array_index(life->portions, struct portion, i), tail = head;
		head.length = MIN(head.length, to_first);
		tail.length -= head.length;
		to_first -= head.length;
		if (head.length)
			ledger_add(threads->ledger, takes_end ? second : first, head, 0);
		if (tail.length)
			ledger_add(threads->ledger, takes_end ? first : second, tail, 0);
	}
	if (life->portions)
		g_array_set_size(life->portions, 0);
	life->unclaimed = 0;
	life->reach -= claimed;
}

static void take_tick(const struct threads *threads, struct life *life, const struct mark *mark)
{
	uint64_t period = MIN(mark->period ?: LATEST_TIME, LATEST_TIME / LONGEST_GAP);
	// A partial clock says nothing of the time in which it did not tick. What one of its ticks
	// has left over goes to the next, as they are not evenly spaced.
	life->reach =
		MIN(mark->is_partial ? life->reach + period : UINT64_MAX, LONGEST_GAP * period);
	life->tick = mark->payer;
	claim(threads, life, true);
	ledger_add_tick(threads->ledger, entry_of(mark->payer, STATE_RUNNING, BASIS_SAMPLE),
			mark->time, 0);
}

static void begin_wait(struct life *life, struct entry wait, enum mark_kind left_by)
{
	life->phase = OFF_CPU;
	life->wait = wait;
	life->left_by = left_by;
	life->has_ticked = false;
}

static void end_wait(struct threads *threads, struct life *life, uint64_t time)
{
	struct stretch stamps = pass_time(life, time);
	*(life->wait.basis == BASIS_LOST_RECORD ? &threads->lost_time : &threads->ended) +=
		(double)stretch_length(stamps);
	ledger_add_wait(threads->ledger, life->wait, stamps);
	life->phase = ON_CPU;
}

// The thread runs, although no record has said since when.
static void lose_wait(struct threads *threads, struct life *life, uint64_t time)
{
	threads->lost += life->wait.basis != BASIS_LIFE_RECORD;
	life->wait.basis = BASIS_LOST_RECORD;
	end_wait(threads, life, time);
}

static void end_life(struct threads *threads, struct life *life)
{
	claim(threads, life, false);
	g_clear_pointer(&life->portions, g_array_unref);
	*life = (struct life){ 0 };
}

// A thread that calls exec takes over the id of the first one, and no record tells of its own end.
static void end_other_threads(struct threads *threads, const struct life *kept)
{
	for (uint32_t id = 0; id < threads->by_id->count; id++) {
		struct life *life = life_at(threads, id);
		if (life != kept && life->pid == kept->pid && life->pid != ANY)
			end_life(threads, life);
	}
}

// perf logs switches before it enables the event, which it does for one CPU after the other.
static enum basis basis_of_switch(struct threads *threads, const struct mark *mark)
{
	static const int32_t any = ANY;
	Interner *cpus = threads->sampled_cpus;
	if (mark->kind != MARK_LEFT) {
		threads->skips_switches |= mark->period > 1;
		interner_add(cpus, &mark->cpu, sizeof mark->cpu);
		return BASIS_SAMPLE;
	}
	bool has_begun = mark->cpu == ANY ? cpus->count > 0
					  : interner_find(cpus, &any, sizeof any) != NO_ID ||
						    interner_find(cpus, &mark->cpu,
								  sizeof mark->cpu) != NO_ID;
	return has_begun ? BASIS_UNSAMPLED_WAIT : BASIS_EARLY_WAIT;
}

// One switch may give a sample of the tracepoint, one of the counter and a record, in that order.
static void take_switch_out(struct threads *threads, struct life *life, const struct mark *mark)
{
	enum state state = mark->is_preempted ? STATE_PREEMPTED : STATE_WAITING;
	if (life->phase == OFF_CPU && kind_in(life->left_by, SWITCH_SAMPLES) &&
	    life->left_by != mark->kind) {
		if (mark->kind == MARK_TRACEPOINT)
			life->wait.payer = mark->payer;
		if (mark->kind != MARK_SWITCH_COUNTER)
			life->wait.state = state;
		return begin_wait(life, life->wait, mark->kind);
	}
	if (life->phase == OFF_CPU)
		lose_wait(threads, life, mark->time);
	run_until(threads, life, mark->time);
	threads->waits++;
	begin_wait(life, entry_of(mark->payer, state, basis_of_switch(threads, mark)), mark->kind);
}

static void take_switch_in(struct threads *threads, struct life *life, const struct mark *mark)
{
	if (life->phase == ON_CPU)
		life->wait = entry_of(mark->payer, STATE_WAITING, BASIS_LOST_RECORD);
	end_wait(threads, life, mark->time);
}

// A thread that was there before has been doing what its first mark ends. Of any other nothing is
// known before that mark.
static void begin_life(const struct threads *threads, struct life *life, bool resumes,
		       uint64_t time)
{
	life->since = life->is_listed ? threads->start : life->since ?: time;
	life->phase = ON_CPU;
	if (resumes)
		begin_wait(life, entry_of(life->payer, STATE_WAITING, BASIS_LIFE_RECORD), NO_MARK);
}

// The tracepoint names any thread that comes next, even one that is not recorded.
static void take_handover(struct threads *threads, struct life *life, uint64_t time)
{
	if (life->phase == UNSEEN && life->is_listed)
		begin_life(threads, life, true, time);
	if (life->phase == UNSEEN)
		life->since = time;
	else if (life->phase == OFF_CPU)
		end_wait(threads, life, time);
}

static void take_stated_time(struct threads *threads, const struct mark *mark)
{
	struct ledger *ledger = threads->ledger;
	struct entry entry = entry_of(mark->payer, STATE_WAITING, BASIS_PERIOD);
	threads->stated++;
	if (mark->kind != MARK_WAITED) {
		entry.state = STATE_RUNNING;
		threads->clock = threads->clock == NO_MARK ? mark->kind : threads->clock;
		if (mark->kind == threads->clock)
			ledger_add_tick(ledger, entry, mark->time, mark->period);
	} else if (mark->time < LATEST_TIME) {
		ledger_add_wait(
			ledger, entry,
			(struct stretch){ mark->time - MIN(mark->time, mark->period), mark->time });
	} else if (timing_is_required(ledger->import)) {
		threads->sums++;
	} else {
		ledger_add(ledger, entry, (struct portion){ { 0, 0 }, mark->period, true }, 1);
	}
}

// Any of these shows that the thread is on the CPU.
static void take_sign_of_life(struct threads *threads, struct life *life, const struct mark *mark)
{
	// A counter's interrupt may come in the midst of a switch, so one tick proves nothing.
	if (life->phase == OFF_CPU && kind_in(mark->kind, TICKS) && !life->has_ticked) {
		life->has_ticked = true;
		return;
	}
	if (life->phase == OFF_CPU)
		lose_wait(threads, life, mark->time);
	run_until(threads, life, mark->time);
	if (kind_in(mark->kind, TICKS))
		return take_tick(threads, life, mark);
	if (mark->kind == MARK_EXEC && life->is_exiting)
		end_other_threads(threads, life);
	life->is_exiting = mark->kind == MARK_EXITING;
}

void threads_take(struct threads *threads, const struct mark *mark)
{
	threads->kinds |= 1U << mark->kind;
	threads->is_system_wide |= mark->is_system_wide;
	// The idle task is no thread, and one that has lost its id is dead.
	if (mark->tid <= 0 || (mark->kind == MARK_HANDED && threads->kinds & SWITCH_RECORDS))
		return;
	if (kind_in(mark->kind, CLOCK_TICKS | STATED_WAITS))
		take_stated_time(threads, mark);
	if (mark->kind == MARK_WAITED || mark->time >= LATEST_TIME)
		return;
	threads->start = threads->start ?: mark->time;
	struct life *life = interner_put(threads->by_id, &mark->tid, sizeof mark->tid);
	if (mark->kind == MARK_HANDED)
		return take_handover(threads, life, mark->time);
	if (mark->kind == MARK_BORN)
		end_life(threads, life);
	life->pid = mark->pid;
	life->payer = mark->payer;
	if (mark->kind == MARK_LISTED) {
		life->is_listed = true;
	} else if (mark->kind == MARK_BORN) {
		life->since = mark->time;
		begin_wait(life, entry_of(mark->payer, STATE_PREEMPTED, BASIS_LIFE_RECORD),
			   NO_MARK);
	} else {
		if (life->phase == UNSEEN)
			begin_life(threads, life, mark->kind == MARK_RESUMED, mark->time);
		if (mark->kind == MARK_RESUMED)
			take_switch_in(threads, life, mark);
		else if (mark->kind == MARK_LEFT || kind_in(mark->kind, SWITCH_SAMPLES))
			take_switch_out(threads, life, mark);
		else
			take_sign_of_life(threads, life, mark);
	}
}

void threads_finish(struct threads *threads, uint64_t end)
{
	// A system-wide recording lists all threads there are, also if it watches only some CPUs.
	bool watches_listed = threads->kinds & SWITCH_RECORDS && !threads->is_system_wide;
	for (uint32_t id = 0; id < threads->by_id->count; id++) {
		struct life *life = life_at(threads, id);
		if (life->phase == UNSEEN && life->is_listed && watches_listed)
			begin_life(threads, life, true, end);
		if (life->wait.basis == BASIS_SAMPLE)
			life->wait.basis = BASIS_UNFINISHED_WAIT;
		if (life->phase == OFF_CPU && !life->is_exiting)
			end_wait(threads, life, end);
		// Text may lack the records of exits.
		else if (life->phase == ON_CPU && !life->is_exiting &&
			 threads->kinds & LIFE_RECORDS)
			run_until(threads, life, end);
		end_life(threads, life);
	}
}
