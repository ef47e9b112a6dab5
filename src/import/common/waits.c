#include "waits.h"

#include "base/notices.h"
#include "scheduler_frames.h"
#include "thread_times.h"

#define LOSING_LESS "with smaller samples (--call-graph), or a larger buffer (perf record -m)"

// Smaller shares of the time are not worth a note.
#define NOTABLE_SHARE 0.05
// A few switches lack their samples in any recording, as its events start one after the other.
#define NOTABLE_UNSAMPLED_SHARE 0.01

// The marks of one piece.
struct batch {
	GArray *marks;
	struct piece_times times;
	uint64_t held; // the least stamp given to waits_hold(), or UINT64_MAX
};

// What belongs to the thread of one tally.
struct gatherer {
	_Alignas(CACHE_LINE) struct batch batch;
	Interner *stacks; // their keys are the frames
	GArray *roles;    // by frame: its enum frame_role plus 1, or 0 until that is known
};

struct Waits {
	struct import *import;
	Tallies *tallies;
	struct gatherer *gatherers;

	pthread_mutex_t lock; // guards all that follows
	GArray *early;        // batches that came before their turn
	uint64_t next_piece, held;
	GArray *marks, *spare; // those that are not yet added up, and room to sort them
	struct ledger ledger;
	struct threads threads;

	const char *name;
	unsigned counted; // the set of bases that count
};

static struct batch batch_new(void)
{
	return (struct batch){ array_of(struct mark), .held = UINT64_MAX };
}

Waits *waits_new(struct import *import, Tallies *tallies)
{
	if (!import_waits_event(import))
		return NULL;
	Waits *waits = g_new(Waits, 1);
	*waits = (Waits){ import,
			  tallies,
			  cache_aligned_new(tallies->count, sizeof(struct gatherer)),
			  PTHREAD_MUTEX_INITIALIZER,
			  array_of(struct batch),
			  .held = UINT64_MAX,
			  .marks = array_of(struct mark),
			  .spare = array_of(struct mark),
			  .ledger = { import, interner_new(sizeof(struct amount)), UINT64_MAX } };
	threads_init(&waits->threads, &waits->ledger);
	for (unsigned i = 0; i < tallies->count; i++)
		waits->gatherers[i] =
			(struct gatherer){ batch_new(), interner_new(0), array_of(uint8_t) };
	return waits;
}

void waits_free(Waits *waits)
{
	for (unsigned i = 0; i < waits->tallies->count; i++) {
		g_array_unref(waits->gatherers[i].batch.marks);
		interner_free(waits->gatherers[i].stacks);
		g_array_unref(waits->gatherers[i].roles);
	}
	for_each_in(struct batch, batch, waits->early)
		g_array_unref(batch->marks);
	free(waits->gatherers);
	g_array_unref(waits->early);
	g_array_unref(waits->marks);
	g_array_unref(waits->spare);
	threads_clear(&waits->threads);
	interner_free(waits->ledger.sums);
	g_free(waits);
}

bool waits_want(const Waits *waits, enum mark_kind kind)
{
	return kind != NO_MARK && (waits->import->options->wall || !kind_in(kind, TICKS));
}

void waits_add(Waits *waits, struct mark mark, const uint32_t *frames, uint32_t depth)
{
	struct gatherer *own = &waits->gatherers[mark.payer.tally];
	mark.payer.stack =
		depth ? interner_add(own->stacks, frames, depth * sizeof *frames) : NO_ID;
	mark.payer.leaf = depth ? *frames : NO_ID;
	g_array_append_val(own->batch.marks, mark);
}

void waits_hold(Waits *waits, unsigned tally, uint64_t stamp)
{
	struct batch *batch = &waits->gatherers[tally].batch;
	batch->held = MIN(batch->held, stamp);
}

static const struct mark *end_of_run(const struct mark *mark, const struct mark *end)
{
	while (mark < end && ++mark < end && mark[-1].time <= mark->time)
		continue;
	return mark;
}

// Marks come in a few long runs that are in order, one for each CPU, so merging those is several
// times quicker than GLib's sort. Equal times keep their order.
static void sort_marks(Waits *waits)
{
	for (;;) {
		const struct mark *a = (const struct mark *)waits->marks->data;
		const struct mark *end = a + waits->marks->len;
		if (end_of_run(a, end) == end)
			return;
		GArray *sorted = g_array_set_size(waits->spare, waits->marks->len);
		for (struct mark *to = (struct mark *)sorted->data; a < end;) {
			const struct mark *a_end = end_of_run(a, end);
			const struct mark *b = a_end, *b_end = end_of_run(b, end);
			while (a < a_end || b < b_end)
				*to++ = b == b_end || (a < a_end && a->time <= b->time) ? *a++
											: *b++;
			a = b_end;
		}
		waits->spare = waits->marks;
		waits->marks = sorted;
	}
}

static void settle(Waits *waits, uint64_t horizon)
{
	sort_marks(waits);
	unsigned count = 0;
	for_each_in(const struct mark, mark, waits->marks) {
		if (mark->time > horizon)
			break;
		threads_take(&waits->threads, mark);
		count++;
	}
	if (count)
		g_array_remove_range(waits->marks, 0, count);
}

static void take_batch(Waits *waits, struct batch batch)
{
	g_array_append_vals(waits->marks, batch.marks->data, batch.marks->len);
	g_array_unref(batch.marks);
	waits->ledger.first = batch.times.first;
	if (batch.times.horizon && waits->held == UINT64_MAX)
		settle(waits, MIN(batch.times.horizon, batch.held) - 1);
	waits->held = MIN(waits->held, batch.held);
}

// Batches take effect in the order of the input, so that nothing depends on scheduling.
void waits_end_piece(Waits *waits, unsigned tally, struct piece_times times)
{
	struct batch own = waits->gatherers[tally].batch;
	waits->gatherers[tally].batch = batch_new();
	own.times = times;
	hold_lock(&waits->lock);
	g_array_append_val(waits->early, own);
	for (unsigned i = 0; i < waits->early->len;) {
		struct batch batch = g_array_index(waits->early, struct batch, i++);
		if (batch.times.number != waits->next_piece)
			continue;
		g_array_remove_index_fast(waits->early, i - 1);
		take_batch(waits, batch);
		waits->next_piece++;
		i = 0;
	}
}

static bool has_switches(unsigned kinds)
{
	return kinds & (SWITCH_RECORDS | 1 << MARK_HANDED);
}

// Whether the input's own periods are to be taken, and not what the switches tell.
static bool goes_by_periods(unsigned kinds, bool wall)
{
	return kinds & STATED_WAITS &&
	       (!wall || (kinds & CLOCK_TICKS && !(has_switches(kinds) && kinds & SWITCH_SAMPLES)));
}

static bool gives_wall_time(unsigned kinds)
{
	return goes_by_periods(kinds, true) || (has_switches(kinds) && kinds & TICKS);
}

static unsigned counted_bases(const Waits *waits, unsigned kinds)
{
	const struct threads *threads = &waits->threads;
	if (goes_by_periods(kinds, waits->import->options->wall))
		return 1 << BASIS_PERIOD;
	if (waits->import->options->wall)
		return ~(1U << BASIS_PERIOD);
	// An event that samples every switch tells by its first sample when it began.
	bool knows_start = threads->kinds & SWITCH_SAMPLES && !threads->skips_switches;
	return 1 << BASIS_SAMPLE | 1 << BASIS_UNFINISHED_WAIT | 1 << BASIS_UNSAMPLED_WAIT |
	       (knows_start ? 0 : 1 << BASIS_EARLY_WAIT);
}

// Returns the kinds of marks that the input has.
static unsigned settle_all(Waits *waits, const struct waits_input *input)
{
	const struct threads *threads = &waits->threads;
	for (unsigned i = 0; i < waits->tallies->count; i++) {
		const GArray *late = waits->gatherers[i].batch.marks;
		g_array_append_vals(waits->marks, late->data, late->len);
	}
	waits->ledger.first = input->stamps.first;
	settle(waits, UINT64_MAX);
	unsigned kinds = input->kinds | threads->kinds;
	// Only in a system-wide recording does the tracepoint tell of each return.
	if (threads->lost_time >= NOTABLE_SHARE * threads->ended)
		kinds &= ~(1U << MARK_HANDED);
	threads_finish(&waits->threads, input->stamps.last);
	waits->name = input->name;
	waits->counted = counted_bases(waits, kinds);
	return kinds;
}

bool waits_finish(struct import *import, Waits *waits, const struct waits_input *input,
		  GError **error)
{
	unsigned kinds = waits ? settle_all(waits, input) : input->kinds;
	if (gives_wall_time(kinds))
		import_holds(import, HOLDS_WAITS);
	if (!waits)
		return true;
	import->has_waits =
		import->options->wall
			? gives_wall_time(kinds)
			: kinds & STATED_WAITS || (has_switches(kinds) && kinds & SWITCH_SAMPLES);
	return import->has_waits || import_refuse_waits(import, input->name, input->is_text, error);
}

// In nanoseconds.
struct shares {
	double all, preempted, in_scheduler;
	double by[BASES];
};

static void tell_of_gaps(const Waits *waits, const struct shares *shares)
{
	struct import *import = waits->import;
	const struct threads *threads = &waits->threads;
	const char *name = waits->name;
	bool has_samples = threads->kinds & SWITCH_SAMPLES;
	if (waits->counted == 1 << BASIS_PERIOD && threads->sums)
		import_tell(import,
			    &(struct concern){ name, (double)threads->sums, (double)threads->stated,
					       NULL },
			    WARNING TIMELESS_SUMS);
	if (waits->counted == 1 << BASIS_PERIOD)
		return;
	if (threads->lost && !import->options->wall)
		import_tell(import,
			    &(struct concern){ name, (double)threads->lost, (double)threads->waits,
					       NULL },
			    WARNING
			    "{input}: left out {part} waits ({share}) whose end was not recorded; "
			    "record on all CPUs, and " LOSING_LESS);
	if (shares->by[BASIS_LOST_RECORD] > NOTABLE_UNSAMPLED_SHARE * shares->all)
		import_tell(
			import,
			&(struct concern){ name, shares->by[BASIS_LOST_RECORD], shares->all, NULL },
			WARNING "{input}: for {share} of the time the switches are missing, so it "
				"counts as waiting in " UNKNOWN_IMAGE "; record " LOSING_LESS);
	double unsampled =
		shares->by[BASIS_UNSAMPLED_WAIT] +
		(!has_samples || threads->skips_switches ? shares->by[BASIS_EARLY_WAIT] : 0);
	if (unsampled > NOTABLE_UNSAMPLED_SHARE * shares->all)
		import_tell(
			import, &(struct concern){ name, unsampled, shares->all, NULL },
			WARNING
			"{input}: {share} of the time is in waits without a sample, whose stacks "
			"are " UNKNOWN_IMAGE "; record %s",
			threads->skips_switches ? "with -c 1"
			: has_samples           ? LOSING_LESS
						: "-e sched:sched_switch, in the kernel too");
	if (shares->in_scheduler > NOTABLE_SHARE * shares->all)
		import_tell(import,
			    &(struct concern){ name, shares->in_scheduler, shares->all, NULL },
			    WARNING "{input}: for {share} of the time, no stack leads from the "
				    "scheduler to the function that waited; record with -g");
}

static void tell_of_shares(const Waits *waits, const struct shares *shares)
{
	struct import *import = waits->import;
	const struct {
		double part;
		const char *text;
	} notes[] = {
		{ shares->by[BASIS_UNFINISHED_WAIT],
		  "{share} of the time is in waits that outlasted the recording, and count up to "
		  "its last record" },
		{ shares->by[BASIS_LIFE_RECORD],
		  "{share} of the time is that of threads that had not "
		  "yet run, whose stacks are " UNKNOWN_IMAGE },
		{ shares->by[BASIS_RUN_WITHOUT_TICK],
		  "for {share} of the time, threads ran unseen by any sample, in " UNKNOWN_IMAGE
		  "; sample more often, and in the kernel too" },
		{ import->options->wall || import->options->needs.required_keys & BY_STATE
			  ? 0
			  : shares->preempted,
		  "for {share} of the time, threads had been preempted and waited only for a CPU" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
		if (notes[i].part > NOTABLE_SHARE * shares->all)
			import_tell(
				import,
				&(struct concern){ waits->name, notes[i].part, shares->all, NULL },
				NOTE "{input}: %s", notes[i].text);
	}
	if (import->spec->exclude_dependent && waits->counted != 1 << BASIS_PERIOD)
		import_note(import, "a wait ends in the kernel, so -x leaves it out; --my-code "
				    "charges it to your function");
}

// Returns how many of the stack's frames are the scheduler's.
static uint32_t find_waiter(Waits *waits, const struct resolvers *resolvers, unsigned index,
			    const struct record *stack)
{
	const Interner *keys = waits->tallies->each[index].frames;
	GArray *known = g_array_set_size(waits->gatherers[index].roles, keys->count);
	g_autofree uint8_t *roles = g_malloc(stack->depth);
	uint32_t depth = 0;
	while (depth < stack->depth && (!depth || roles[depth - 1] != FRAME_OF_USER)) {
		uint32_t frame = stack->frames[depth];
		uint8_t *role = &g_array_index(known, uint8_t, frame);
		if (!*role)
			*role = 1 + frame_role_of(waits->import->profile,
						  resolvers->frame(resolvers->importer,
								   interner_span(keys, frame)));
		roles[depth++] = *role - 1;
	}
	return scheduler_depth(roles, depth);
}

static uint32_t context_of(const Waits *waits, const struct waits_keys *keys,
			   const struct entry *entry)
{
	struct tally *tally = &waits->tallies->each[entry->payer.tally];
	struct span plain = interner_span(tally->contexts, entry->payer.context);
	g_autofree void *key = g_memdup2(plain.at, plain.size);
	keys->set_labels(key, entry->state, entry->slice);
	return tally_context(tally, key, plain.size, 0);
}

void waits_commit(Waits *waits, const struct resolvers *resolvers, const struct waits_keys *keys)
{
	const Interner *sums = waits->ledger.sums;
	struct shares shares = { 0 };
	for (uint32_t id = 0; id < sums->count; id++) {
		const struct entry *entry = interner_key(sums, id);
		if (!(waits->counted & 1U << entry->basis))
			continue;
		struct payer payer = entry->payer;
		struct tally *tally = &waits->tallies->each[payer.tally];
		// New keys come after all of the input's, in the order of the sums.
		tally->position = UINT64_MAX - 2 * (uint64_t)(sums->count - id);
		struct record record = { { context_of(waits, keys, entry), (uint16_t)entry->kind,
					   0 },
					 1,
					 &payer.leaf,
					 *(const struct amount *)interner_value(sums, id) };
		if (payer.leaf == NO_ID)
			payer.leaf = tally_frame(tally, keys->unknown_frame.at,
						 keys->unknown_frame.size);
		if (payer.stack != NO_ID) {
			const Interner *stacks = waits->gatherers[payer.tally].stacks;
			record.frames = interner_key(stacks, payer.stack);
			record.depth = (uint32_t)(interner_key_size(stacks, payer.stack) /
						  sizeof *record.frames);
		}
		uint32_t skipped = entry->state == STATE_RUNNING
					   ? 0
					   : find_waiter(waits, resolvers, payer.tally, &record);
		double weight = entry->kind == RECORD_STACK ? record.amount.weight : 0;
		shares.all += weight;
		shares.by[entry->basis] += weight;
		shares.preempted += entry->state == STATE_PREEMPTED ? weight : 0;
		shares.in_scheduler += skipped && record.depth == 1 ? weight : 0;
		skipped = MIN(skipped, record.depth - 1);
		record.frames += skipped;
		record.depth = waits->import->options->needs.calls ? record.depth - skipped : 1;
		tally_add(tally, &record);
	}
	tell_of_gaps(waits, &shares);
	tell_of_shares(waits, &shares);
}
