#include "stacks.h"

#include "../../common/timing.h"
#include "base/work_queue.h"
#include "marking.h"
#include "naming.h"
#include "stack_walk.h"

enum {
	AHEAD = 8,                      // how many samples ahead a record is fetched
	FETCHED_BYTES = 5 * CACHE_LINE, // how much of that record, if its call chain is wanted
	LEAVES_AT_ONCE = 64,
};

struct deferred_key {
	uint64_t cookie;
	int64_t tid;
};

struct deferred {
	struct deferred_key key;
	uint64_t time;
	size_t size;
	uint8_t addresses[];
};

// Samples come in long runs from one thread, so what they have in common is worked out once.
struct origin {
	uint32_t attr; // NO_ID before a block's first sample
	int32_t pid, tid, cpu;
	struct time_span times; // within which the rest holds
	bool is_taken;          // by the tags; if not, the rest is unset
	struct spaces spaces;
	uint32_t context;
	uint32_t moment_context; // NO_ID unless moments are counted
	uint64_t slice_length;   // of that
	uint64_t period;         // of the last sample
};

// Where a view needs no stacks, samples of one origin wait here to be looked up together.
struct leaves {
	enum cpu_mode mode;
	unsigned count;
	uint64_t addresses[LEAVES_AT_ONCE], periods[LEAVES_AT_ONCE];
};

struct worker {
	_Alignas(CACHE_LINE) Frames *frames;
	struct tally *tally;
	bool has_deferred, has_slices;
	uint64_t start; // the time of the first sample
	unsigned holds;
	struct origin origin;
	struct leaves leaves;
	struct left_out left_out;
};

struct Stacks {
	struct import *import;
	History *history;
	Tallies *tallies;
	Waits *waits; // NULL without --wall and --off-cpu
	struct worker *workers;
	GHashTable *deferred;
	WorkQueue *counting;
	uint64_t blocks_so_far;
};

static unsigned hash_deferred(const void *key)
{
	return g_int64_hash(key) * 31 + (unsigned)((const struct deferred_key *)key)->tid;
}

static int equal_deferred(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct deferred_key));
}

static void count_block(void *data, void *item, unsigned index);

Stacks *stacks_new(struct import *import, History *history)
{
	unsigned jobs = import->options->jobs;
	Stacks *stacks = g_new0(Stacks, 1);
	stacks->import = import;
	stacks->history = history;
	stacks->tallies = tallies_new(jobs);
	stacks->waits = waits_new(import, stacks->tallies);
	stacks->workers = cache_aligned_new(jobs, sizeof(struct worker));
	stacks->deferred = g_hash_table_new_full(hash_deferred, equal_deferred, g_free, NULL);
	stacks->counting = work_queue_new(jobs, count_block, stacks);
	return stacks;
}

static void dismiss_workers(Stacks *stacks)
{
	g_clear_pointer(&stacks->counting, work_queue_free);
	for (unsigned i = 0; i < stacks->tallies->count; i++)
		g_clear_pointer(&stacks->workers[i].frames, frames_free);
}

void stacks_free(Stacks *stacks)
{
	dismiss_workers(stacks);
	free(stacks->workers);
	g_clear_pointer(&stacks->waits, waits_free);
	tallies_free(stacks->tallies);
	g_hash_table_unref(stacks->deferred);
	g_free(stacks);
}

Waits *stacks_waits(const Stacks *stacks)
{
	return stacks->waits;
}

void stacks_add_deferred(Stacks *stacks, int32_t tid, uint64_t time, struct cursor body)
{
	uint64_t cookie = cursor_u64(&body);
	struct cursor addresses = cursor_take(&body, cursor_u64(&body), sizeof(uint64_t));
	struct deferred *chain = g_malloc(sizeof *chain + cursor_left(&addresses));
	*chain = (struct deferred){ { cookie, tid }, time, cursor_left(&addresses) };
	memcpy(chain->addresses, addresses.at, chain->size);
	g_hash_table_add(stacks->deferred, chain);
}

static int is_older(void *chain, void *same, void *time)
{
	(void)same;
	return ((const struct deferred *)chain)->time < *(const uint64_t *)time;
}

void stacks_forget_deferred(Stacks *stacks, uint64_t time)
{
	g_hash_table_foreach_remove(stacks->deferred, is_older, &time);
}

static const struct deferred *find_deferred(const Stacks *stacks, const struct sample *sample,
					    bool *wanted)
{
	struct deferred_key key = { .tid = sample->tid };
	*wanted = sample_cookie(sample, &key.cookie);
	return *wanted ? g_hash_table_lookup(stacks->deferred, &key) : NULL;
}

bool stacks_awaits_deferred(const Stacks *stacks, const struct sample *sample)
{
	bool wanted;
	return !find_deferred(stacks, sample, &wanted) && wanted;
}

static const struct moment *process_of(const History *history, const struct sample *sample,
				       uint64_t time, struct time_span *times)
{
	return history_moment_within(history_process(history, sample->pid), time, times);
}

static const char *command_of(const History *history, const struct sample *sample, uint64_t time,
			      struct time_span *times)
{
	enum { IDLE_PID };
	const struct moment *thread =
		history_moment_within(history_task(history, sample->tid), time, times);
	const struct moment *process = process_of(history, sample, time, times);
	if (thread->command)
		return thread->command;
	if (process->command)
		return process->command;
	return sample->pid == IDLE_PID ? "swapper" : NULL;
}

static uint64_t since_start(const struct worker *worker, uint64_t time)
{
	return time - MIN(time, worker->start);
}

// Returns false if the tags leave the sample out. Cuts *times down to those for which the answer
// holds.
static bool find_context_key(const Stacks *stacks, uint32_t attr, const struct sample *sample,
			     uint64_t time, struct time_span *times, struct context_key *key)
{
	const History *history = stacks->history;
	struct thread thread = { NULL, sample->pid, sample->tid, .cpu = sample->cpu };
	if (stacks->import->keys & BY_COMMAND)
		thread.command = command_of(history, sample, time, times);
	if (!import_sifts_thread(stacks->import, &thread))
		return false;
	*key = (struct context_key){ .attr = attr,
				     .executable = NO_ID,
				     .program = process_of(history, sample, time, times)->program,
				     .pid = thread.pid,
				     .tid = thread.tid,
				     .cpu = thread.cpu,
				     .command = thread.command };
	if (key->program == NO_ID)
		key->nameless_pid = sample->pid;
	else
		key->executable =
			g_array_index(history->programs, struct program, key->program).executable;
	if (key->executable != NO_ID)
		key->program = NO_ID;
	return true;
}

static void count_leaves(struct worker *worker)
{
	struct leaves *leaves = &worker->leaves;
	uint32_t frames[LEAVES_AT_ONCE];
	frames_at(worker->frames, worker->origin.spaces, leaves->mode, leaves->addresses,
		  leaves->count, frames);
	tally_add_leaves(worker->tally, worker->origin.context, frames, leaves->periods,
			 leaves->count);
	leaves->count = 0;
}

static void queue_leaf(struct worker *worker, enum cpu_mode mode, uint64_t address, uint64_t period)
{
	struct leaves *leaves = &worker->leaves;
	if (leaves->count == LEAVES_AT_ONCE || leaves->mode != mode)
		count_leaves(worker);
	leaves->mode = mode;
	leaves->addresses[leaves->count] = address;
	leaves->periods[leaves->count++] = period;
}

static bool is_from(const struct origin *origin, const struct sample_ref *ref,
		    const struct sample *sample)
{
	return origin->attr == ref->attr && origin->pid == sample->pid &&
	       origin->tid == sample->tid && origin->cpu == sample->cpu &&
	       ref->time >= origin->times.first && ref->time <= origin->times.last;
}

NEVER_INLINE static void change_origin(const Stacks *stacks, struct worker *worker,
				       const struct sample_ref *ref, const struct sample *sample,
				       uint64_t period)
{
	count_leaves(worker);
	struct origin *origin = &worker->origin;
	*origin = (struct origin){ ref->attr,   sample->pid,       sample->tid,
				   sample->cpu, { 0, UINT64_MAX }, .period = period };
	struct context_key key;
	origin->is_taken =
		find_context_key(stacks, ref->attr, sample, ref->time, &origin->times, &key);
	if (!origin->is_taken)
		return;
	const struct moment *process =
		process_of(stacks->history, sample, ref->time, &origin->times);
	origin->spaces = spaces_at(stacks->history, process, ref->time, &origin->times);
	origin->moment_context = NO_ID;
	if (worker->has_slices) {
		uint64_t since = since_start(worker, ref->time);
		key.slice = timing_slice(stacks->import, since);
		origin->times.first =
			MAX(origin->times.first, ref->time - (since - key.slice.start));
		origin->times.last =
			ref->time + MIN(origin->times.last - ref->time, key.slice.end - since - 1);
	}
	if (worker->has_slices && stacks->import->options->needs.moments) {
		origin->moment_context = tally_context(worker->tally, &key, sizeof key, period);
		origin->slice_length = stretch_length(key.slice);
		key.slice = (struct stretch){ 0, 0 };
	}
	origin->context = tally_context(worker->tally, &key, sizeof key, period);
}

// Counts each branch of a sample, and the block of code that ran straight through from its target
// to the source of the next branch. Entries come newest first, and a block's cycles are in the
// entry that ends it. Blocks are known only if every kind of branch was recorded, and are of no use
// but by address.
static void count_branches(struct worker *worker, const struct attr *attr, struct cursor in,
			   bool by_address)
{
	struct tally *tally = worker->tally;
	struct spaces spaces = worker->origin.spaces;
	uint32_t context = worker->origin.context;
	struct {
		uint64_t from, cycles;
		uint32_t frame;
	} newer = { 0 };
	while (cursor_left(&in)) {
		uint64_t from = cursor_u64(&in), to = cursor_u64(&in), flags = cursor_u64(&in);
		uint64_t cycles = bit_field(&in, flags, BRANCH_CYCLES_BIT, BRANCH_CYCLES_WIDTH);
		bool mispredicted = bit_field(&in, flags, BRANCH_MISPREDICTED_BIT, 1);
		uint32_t ends[2];
		ends[0] = frame_anywhere(worker->frames, spaces, to);
		ends[1] = frame_anywhere(worker->frames, spaces, from);
		struct record record = { { context, RECORD_BRANCH,
					   mispredicted ? RECORD_MISPREDICTED : 0 },
					 2,
					 ends,
					 { 1, (double)cycles } };
		tally_add(tally, &record);
		worker->holds |= HOLDS_BRANCHES;

		// An interrupt, or a privilege level that was left out, breaks the run.
		const struct site *first = interner_key(tally->frames, ends[0]);
		const struct site *last = interner_key(tally->frames, newer.frame);
		if (attr->branch_fields & BRANCH_ANY && to && to <= newer.from &&
		    first->module == last->module) {
			uint32_t block[] = { ends[0], newer.frame };
			record = (struct record){ { context, RECORD_BASIC_BLOCK,
						    newer.cycles ? 0 : RECORD_UNTIMED },
						  2,
						  block,
						  { 1, (double)newer.cycles } };
			if (by_address)
				tally_add(tally, &record);
			worker->holds |= HOLDS_BASIC_BLOCKS;
		}
		newer.from = from;
		newer.cycles = cycles;
		newer.frame = ends[1];
	}
}

static const uint32_t *follow_stack(const Stacks *stacks, const struct worker *worker,
				    const struct attr *attr, const struct sample *sample,
				    uint32_t *depth)
{
	bool wanted;
	const struct deferred *chain =
		worker->has_deferred ? find_deferred(stacks, sample, &wanted) : NULL;
	struct cursor deferred;
	if (chain)
		deferred = cursor_over(chain->addresses, chain->size, sample->chain.swapped);
	return frames_of_sample(worker->frames, worker->origin.spaces, attr, sample,
				chain ? &deferred : NULL, depth);
}

static void count_stack(const Stacks *stacks, struct worker *worker, const struct attr *attr,
			const struct sample *sample)
{
	const struct origin *origin = &worker->origin;
	uint32_t leaf;
	struct record record = {
		{ origin->context, RECORD_STACK, 0 }, 1, &leaf, { 1, (double)origin->period }
	};
	if (stacks->import->options->needs.calls)
		record.frames = follow_stack(stacks, worker, attr, sample, &record.depth);
	else
		leaf = frame_at(worker->frames, origin->spaces, sample->mode, sample->ip);
	tally_add(worker->tally, &record);
	if (origin->moment_context != NO_ID)
		tally_add_moment(worker->tally, origin->moment_context, &record, sample->time,
				 origin->slice_length);
}

ALWAYS_INLINE static inline bool read_sample(const Stacks *stacks, struct worker *worker,
					     const struct attr *attr, const uint8_t *record,
					     uint64_t time, struct sample *sample)
{
	if (!sample_parse(attr, stacks->history->recording->swapped, record, sample)) {
		worker->left_out.malformed++;
		return false;
	}
	if (sample->is_sum && !stacks->waits && timing_is_required(stacks->import)) {
		worker->left_out.timeless++;
		return false;
	}
	if (attr->is_off_cpu)
		order_off_cpu_ids(stacks->history, sample, time);
	return true;
}

static bool has_stacks(const struct attr *attr)
{
	return attr->fields & SAMPLE_CALLCHAIN || attr->is_off_cpu;
}

static void count_sample(const Stacks *stacks, struct worker *worker, const struct block *block,
			 const struct sample_ref *ref)
{
	const struct needs *needs = &stacks->import->options->needs;
	const struct attr *attr = recording_attr(stacks->history->recording, ref->layout);
	struct sample sample;
	if (!read_sample(stacks, worker, attr, block->data + ref->offset, ref->time, &sample) ||
	    !stretch_holds(stacks->import->taken, since_start(worker, ref->time)))
		return;
	struct origin *origin = &worker->origin;
	uint64_t period = ref->period ?: sample.period;
	if (!is_from(origin, ref, &sample))
		change_origin(stacks, worker, ref, &sample, period);
	if (!origin->is_taken)
		return;
	if (period != origin->period)
		tally_note_period(worker->tally, origin->context, origin->period = period);
	if (needs->calls || needs->branches)
		count_stack(stacks, worker, attr, &sample);
	else
		queue_leaf(worker, sample.mode, sample.ip, period);
	if (has_stacks(attr))
		worker->holds |= HOLDS_STACKS;
	if (needs->branches && !(attr->branch_fields & BRANCH_CALL_STACK) &&
	    ref->attr == ref->layout)
		count_branches(worker, attr, sample.branches, needs->addresses);
}

// Also what the tags leave out is a mark, as it may end a stretch of time that they take.
NEVER_INLINE static void count_mark(const Stacks *stacks, unsigned index, const struct block *block,
				    const struct sample_ref *ref)
{
	struct worker *worker = &stacks->workers[index];
	const Recording *recording = stacks->history->recording;
	const uint8_t *record = block->data + ref->offset;
	const struct attr *attr =
		ref->layout == NO_ID ? NULL : recording_attr(recording, ref->layout);
	struct sample sample;
	if (attr && !read_sample(stacks, worker, attr, record, ref->time, &sample))
		return;
	if (ref->period)
		sample.period = ref->period;
	struct mark mark =
		attr ? mark_of_sample(recording_attr(recording, ref->attr), &sample, ref->time)
		     : mark_of_record(recording, record);
	if (!waits_want(stacks->waits, mark.kind))
		return;
	sample.pid = mark.pid;
	sample.tid = mark.tid;
	sample.cpu = mark.cpu;
	const struct origin *origin = &worker->origin;
	const struct sample_ref as_first_attr = { .time = ref->time };
	if (!is_from(origin, &as_first_attr, &sample))
		change_origin(stacks, worker, &as_first_attr, &sample, 0);
	mark.payer = (struct payer){ index, .context = origin->is_taken ? origin->context : NO_ID };
	uint32_t leaf, depth = attr && origin->is_taken;
	const uint32_t *frames = &leaf;
	if (depth && (stacks->import->options->needs.calls || !kind_in(mark.kind, TICKS)))
		frames = follow_stack(stacks, worker, attr, &sample, &depth);
	else if (depth)
		leaf = frame_at(worker->frames, origin->spaces, sample.mode, sample.ip);
	if (depth && has_stacks(attr))
		worker->holds |= HOLDS_STACKS;
	waits_add(stacks->waits, mark, frames, depth);
}

static void count_block(void *data, void *item, unsigned index)
{
	Stacks *stacks = data;
	struct block *block = item;
	struct worker *worker = &stacks->workers[index];
	struct tally *tally = worker->tally = &stacks->tallies->each[index];
	worker->frames =
		worker->frames ?: frames_new(stacks->history, tally, &worker->left_out.cuts);
	worker->origin.attr = NO_ID;
	worker->has_deferred = g_hash_table_size(stacks->deferred) > 0;
	worker->has_slices = !stacks->waits && timing_has_slices(stacks->import) &&
			     recording_has_times(stacks->history->recording);
	worker->start = block->start;
	tally_begin_piece(tally, block->number);
	size_t fetched = stacks->import->options->needs.calls ? FETCHED_BYTES : 2 * CACHE_LINE;
	for (uint32_t i = 0; i < block->sample_count; i++) {
		size_t start = block->samples[MIN(i + AHEAD, block->sample_count - 1)].offset;
		// The record before may end in the size of its stack's copy.
		prefetch(block->data + start - MIN(start, 1));
		for (size_t at = start; at < MIN(start + fetched, block->size); at += CACHE_LINE)
			prefetch(block->data + at);
		if (G_UNLIKELY(stacks->waits))
			count_mark(stacks, index, block, &block->samples[i]);
		else
			count_sample(stacks, worker, block, &block->samples[i]);
	}
	count_leaves(worker);
	if (stacks->waits)
		waits_end_piece(
			stacks->waits, index,
			(struct piece_times){ block->number, block->horizon, block->start });
	block_free(block);
}

void stacks_count(Stacks *stacks, const GPtrArray *blocks, uint64_t start, uint64_t horizon)
{
	// What is left of the blocks before keeps the other threads busy until these are queued.
	work_queue_help(stacks->counting, stacks->tallies->count);
	for_each_pointer(struct block, block, blocks) {
		block->number = stacks->blocks_so_far++;
		block->start = start;
		block->horizon = block == blocks->pdata[blocks->len - 1] ? horizon : 0;
		work_queue_push(stacks->counting, block);
	}
}

void stacks_finish_counting(Stacks *stacks)
{
	work_queue_finish(stacks->counting);
}

struct left_out stacks_left_out(const Stacks *stacks)
{
	struct left_out sum = { 0 };
	for (unsigned i = 0; i < stacks->tallies->count; i++) {
		sum.malformed += stacks->workers[i].left_out.malformed;
		sum.timeless += stacks->workers[i].left_out.timeless;
		cuts_add(&sum.cuts, &stacks->workers[i].left_out.cuts);
	}
	return sum;
}

void stacks_commit(Stacks *stacks)
{
	dismiss_workers(stacks);
	for (unsigned i = 0; i < stacks->tallies->count; i++)
		import_holds(stacks->import, stacks->workers[i].holds);
	name_and_commit(stacks->history, stacks->tallies, stacks->waits);
}
