#include "stacks.h"

#include "events.h"
#include "frames.h"
#include "methods.h"
#include "registers.h"

enum {
	AHEAD = 8,                      // how many samples ahead a record is fetched
	FETCHED_BYTES = 3 * CACHE_LINE, // how much of that record
};

struct context_key {
	uint32_t attr;
	// Once a program's executable is known, the key holds that module in place of the program.
	// All processes that run it then share their stacks.
	uint32_t executable, program;
	int32_t pid, tid, cpu;
	int32_t nameless_pid; // of a process that nothing is known about
	uint32_t unused;      // fills what would be padding
	const char *command;  // the history's, if the view needs it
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

struct worker {
	_Alignas(CACHE_LINE) Frames *frames;
	int32_t pid;
	unsigned holds;
	const GArray *process; // of that pid, or NULL
	struct spaces spaces;  // of the last sample
	struct left_out left_out;
};

struct Stacks {
	struct import *import;
	History *history;
	Tallies *tallies;
	Waits *waits; // NULL without --off-cpu
	struct worker *workers;
	GHashTable *deferred;
	event_id *events; // by attr, while committing

	// These describe the batch that is being counted.
	struct block **blocks;
	uint64_t blocks_before, blocks_so_far, start;
	const GArray *kernel;
	uint32_t waits_attr; // with --off-cpu, the one attr whose samples count
};

static unsigned hash_deferred(const void *key)
{
	return g_int64_hash(key) * 31 + (unsigned)((const struct deferred_key *)key)->tid;
}

static int equal_deferred(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct deferred_key));
}

Stacks *stacks_new(struct import *import, History *history)
{
	unsigned jobs = import->options->jobs;
	Stacks *stacks = g_new0(Stacks, 1);
	stacks->import = import;
	stacks->history = history;
	stacks->tallies = tallies_new(jobs);
	stacks->waits = import->options->off_cpu ? waits_new(stacks->tallies) : NULL;
	stacks->workers = g_aligned_alloc0(jobs, sizeof(struct worker), _Alignof(struct worker));
	stacks->deferred = g_hash_table_new_full(hash_deferred, equal_deferred, g_free, NULL);
	return stacks;
}

static void dismiss_workers(Stacks *stacks)
{
	for (unsigned i = 0; i < stacks->tallies->count; i++)
		g_clear_pointer(&stacks->workers[i].frames, frames_free);
}

void stacks_free(Stacks *stacks)
{
	dismiss_workers(stacks);
	g_aligned_free(stacks->workers);
	g_clear_pointer(&stacks->waits, waits_free);
	tallies_free(stacks->tallies);
	g_hash_table_unref(stacks->deferred);
	g_free(stacks->events);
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

// NULL if the recording does not name the thread.
static const char *command_of(const Stacks *stacks, const struct sample *sample, uint64_t time,
			      const struct moment *process)
{
	const struct moment *thread =
		history_moment(history_task(stacks->history, sample->tid), time);
	return thread->command ?: process->command ?: sample->pid ? NULL : "swapper";
}

static bool takes_time(const Stacks *stacks, uint64_t time)
{
	const Spec *spec = stacks->import->spec;
	uint64_t since = time - MIN(time, stacks->start);
	return since >= spec->start && since <= spec->end;
}

static bool takes_thread(const Stacks *stacks, const struct sample *sample, uint64_t time,
			 const struct moment *process)
{
	const Spec *spec = stacks->import->spec;
	if (!spec_takes_thread(spec, sample->pid, sample->tid, sample->cpu))
		return false;
	return !spec_has(spec, TAG_COMM) ||
	       spec_takes_command(spec, command_of(stacks, sample, time, process) ?: "");
}

static struct context_key context_key(const Stacks *stacks, const struct sample_ref *ref,
				      const struct sample *sample, const struct moment *process)
{
	struct context axes =
		import_sampled_axes(stacks->import, sample->pid, sample->tid, sample->cpu);
	struct context_key key = { ref->attr, NO_ID,    process->program,
				   axes.pid,  axes.tid, axes.cpu,
				   0,         0,        NULL };
	if (stacks->import->options->needs.commands)
		key.command = command_of(stacks, sample, ref->time, process);
	if (key.program == NO_ID)
		key.nameless_pid = sample->pid;
	else
		key.executable =
			g_array_index(stacks->history->programs, struct program, key.program)
				.executable;
	if (key.executable != NO_ID)
		key.program = NO_ID;
	return key;
}

// Counts each branch of a sample, and the block of code that ran straight through from its target
// to the source of the next branch. Entries come newest first, and a block's cycles are in the
// entry that ends it. Blocks are known only if every kind of branch was recorded.
static void count_branches(struct worker *worker, struct tally *tally, struct spaces spaces,
			   uint32_t context, const struct attr *attr, struct cursor in)
{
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
			tally_add(tally, &record);
			worker->holds |= HOLDS_BASIC_BLOCKS;
		}
		newer.from = from;
		newer.cycles = cycles;
		newer.frame = ends[1];
	}
}

// Some versions of perf's BPF program write the thread's id before that of its process. Only a
// process runs a program, which tells the two apart.
static void order_off_cpu_ids(const History *history, struct sample *sample, uint64_t time)
{
	int32_t first = sample->pid, second = sample->tid;
	if (history_moment(history_task(history, first), time)->program == NO_ID &&
	    history_moment(history_task(history, second), time)->program != NO_ID) {
		sample->pid = second;
		sample->tid = first;
	}
}

static void count_sample(Stacks *stacks, unsigned index, const struct block *block,
			 const struct sample_ref *ref)
{
	struct worker *worker = &stacks->workers[index];
	struct tally *tally = &stacks->tallies->each[index];
	const Recording *recording = stacks->history->recording;
	const struct needs *needs = &stacks->import->options->needs;
	const struct attr *attr = recording_attr(recording, ref->layout);
	if (stacks->waits && ref->attr != stacks->waits_attr)
		return;
	// Such a sample has no weight yet, and its wait may reach into time: from before it.
	bool begins_wait = stacks->waits && !attr->is_off_cpu;
	struct cursor in =
		cursor_over(block->data + ref->offset + RECORD_MISC_OFFSET,
			    block->size - ref->offset - RECORD_MISC_OFFSET, recording->swapped);
	enum cpu_mode mode = cursor_u16(&in) & MODE_MASK;
	struct sample sample;
	if (!sample_parse(attr, cursor_take(&in, cursor_u16(&in) - RECORD_HEADER_SIZE, 1),
			  &sample)) {
		worker->left_out.malformed++;
		return;
	}
	if (sample.is_sum && spec_has(stacks->import->spec, TAG_TIME)) {
		worker->left_out.timeless++;
		return;
	}
	if (attr->is_off_cpu) {
		mode = MODE_USER; // the record's own mode is that of the scheduler
		order_off_cpu_ids(stacks->history, &sample, ref->time);
	}
	if (!worker->process || worker->pid != sample.pid) {
		worker->pid = sample.pid;
		worker->process = sample.pid == KERNEL_TASK
					  ? NULL
					  : history_task(stacks->history, sample.pid);
	}
	const struct moment *process = history_moment(worker->process, ref->time);
	if ((!begins_wait && !takes_time(stacks, ref->time)) ||
	    !takes_thread(stacks, &sample, ref->time, process))
		return;
	struct spaces spaces = { process->space, process->generated,
				 history_moment(stacks->kernel, ref->time)->space,
				 process->before_exec };
	worker->spaces = spaces;
	struct context_key key = context_key(stacks, ref, &sample, process);
	uint64_t period = begins_wait ? 0 : ref->period ?: sample.period;
	struct record record = { .head = { tally_context(tally, &key, sizeof key, period),
					   RECORD_STACK, 0 },
				 .amount = { 1, (double)period } };
	uint32_t leaf;
	if (needs->calls) {
		bool wanted;
		const struct deferred *chain = find_deferred(stacks, &sample, &wanted);
		struct cursor deferred = cursor_over(chain ? chain->addresses : NULL,
						     chain ? chain->size : 0, recording->swapped);
		record.frames = frames_of_sample(worker->frames, spaces, attr, &sample, mode,
						 deferred, &record.depth);
	} else {
		leaf = frame_at(worker->frames, spaces, mode, sample.ip);
		record.frames = &leaf;
		record.depth = 1;
	}
	if (begins_wait)
		waits_begin(stacks->waits, index, &sample, &record);
	else
		tally_add(tally, &record);
	if (attr->fields & SAMPLE_CALLCHAIN || attr->is_off_cpu)
		worker->holds |= HOLDS_STACKS;
	if (needs->branches && !(attr->branch_fields & BRANCH_CALL_STACK) &&
	    ref->attr == ref->layout)
		count_branches(worker, tally, spaces, record.head.context, attr, sample.branches);
}

static void prefetch_sample(const struct worker *worker, const struct block *block,
			    const struct sample_ref *ref)
{
	frame_prefetch(worker->frames, worker->spaces, ref[-AHEAD / 2].ip, ref->ip);
	for (uint32_t ahead = 0; ahead < FETCHED_BYTES && ref->offset + ahead < block->size;
	     ahead += CACHE_LINE)
		prefetch(block->data + ref->offset + ahead);
}

static void count_block(void *data, size_t number, unsigned index)
{
	Stacks *stacks = data;
	struct worker *worker = &stacks->workers[index];
	struct tally *tally = &stacks->tallies->each[index];
	worker->frames =
		worker->frames ?: frames_new(stacks->history, tally, &worker->left_out.cuts);
	tally_begin_piece(tally, stacks->blocks_before + number);
	struct block *block = stacks->blocks[number];
	for_each_in(const struct sample_ref, ref, block->samples) {
		if (ref_end - ref > AHEAD)
			prefetch_sample(worker, block, ref + AHEAD);
		count_sample(stacks, index, block, ref);
	}
	// Unmapping takes time, which the thread that reads the file has least of.
	g_clear_pointer(&block->view, g_bytes_unref);
}

ParallelLoop *stacks_count(Stacks *stacks, struct block **blocks, size_t count, uint64_t start)
{
	stacks->blocks = blocks;
	stacks->start = start;
	stacks->kernel = history_task(stacks->history, KERNEL_TASK);
	stacks->waits_attr = waits_attr(stacks->history->recording);
	stacks->blocks_before = stacks->blocks_so_far;
	stacks->blocks_so_far += count;
	return parallel_start(stacks->tallies->count, count, count_block, stacks);
}

static void begin_unsampled_wait(void *data, const struct sample *at)
{
	Stacks *stacks = data;
	const GArray *task = at->pid == KERNEL_TASK ? NULL : history_task(stacks->history, at->pid);
	const struct moment *process = history_moment(task, at->time);
	if (!takes_thread(stacks, at, at->time, process))
		return;
	struct tally *tally = stacks->tallies->each;
	struct sample_ref ref = { .attr = stacks->waits_attr, .time = at->time };
	struct context_key key = context_key(stacks, &ref, at, process);
	struct site nowhere = { 0, UNKNOWN_MODULE, false };
	uint32_t context = tally_context(tally, &key, sizeof key, 0);
	uint32_t frame = tally_frame(tally, &nowhere, sizeof nowhere);
	struct record stack = { .head = { context, RECORD_STACK, 0 },
				.depth = 1,
				.frames = &frame };
	waits_begin_unsampled(stacks->waits, at, &stack);
}

void stacks_add_unsampled_waits(Stacks *stacks)
{
	history_advance(stacks->history, UINT64_MAX);
	stacks->waits_attr = waits_attr(stacks->history->recording);
	tally_begin_piece(stacks->tallies->each, stacks->blocks_so_far);
	waits_find_unsampled(stacks->waits, begin_unsampled_wait, stacks);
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

static uint32_t executable_of(const Stacks *stacks, const struct context_key *key)
{
	if (key->program == NO_ID)
		return key->executable;
	const struct program *program =
		&g_array_index(stacks->history->programs, struct program, key->program);
	return program->executable == NO_ID ? program->fallback : program->executable;
}

static image_id application_of(const Stacks *stacks, const struct context_key *key)
{
	const PerfImages *images = stacks->history->images;
	uint32_t executable = executable_of(stacks, key);
	if (executable != NO_ID)
		return module_image(images->modules, perf_module(images, executable));
	g_autofree char *by_pid =
		key->nameless_pid ? g_strdup_printf(":%d", key->nameless_pid) : g_strdup("swapper");
	const char *command = key->program == NO_ID ? by_pid
						    : g_array_index(stacks->history->programs,
								    struct program, key->program)
							      .command;
	return profile_add_image(stacks->import->profile,
				 command && *command ? command : UNKNOWN_IMAGE, NULL, NULL);
}

static context_id resolve_context(void *importer, struct span bytes, uint64_t period)
{
	const Stacks *stacks = importer;
	const struct context_key *key = (const struct context_key *)bytes.at;
	if (stacks->events[key->attr] == NO_ID)
		return NO_ID;
	struct context context = { .event = stacks->events[key->attr],
				   .application = application_of(stacks, key),
				   .pid = key->pid,
				   .tid = key->tid,
				   .cpu = key->cpu,
				   .command = profile_text(stacks->import->profile, key->command) };
	profile_note_period(stacks->import->profile, context.event, period, !period);
	return profile_add_context(stacks->import->profile, &context);
}

static void resolve_frame(void *importer, struct span key, GArray *out)
{
	const PerfImages *images = ((const Stacks *)importer)->history->images;
	const struct site *site = (const struct site *)key.at;
	struct module *module = perf_module(images, site->module);
	if (!site->is_symbol || !module->binary)
		return module_frames(images->modules, module, site->offset, out);
	location_id location =
		module_symbol_location(images->modules, module, (uint32_t)site->offset);
	g_array_append_val(out, location);
}

static void declare_events(Stacks *stacks)
{
	const Recording *recording = stacks->history->recording;
	stacks->events = events_declare(stacks->import, recording);
	for (uint32_t i = 0; stacks->import->options->needs.calls && i < recording->attrs->len;
	     i++) {
		const struct attr *attr = recording_attr(recording, i);
		if (stacks->events[i] != NO_ID && attr_copies_stacks(attr) &&
		    !can_unwind(recording, attr))
			import_warn(
				stacks->import,
				"%s: stack copies are unwound for x86 and AArch64 only, so "
				"user frames have no callers; record with --call-graph fp",
				profile_event(stacks->import->profile, stacks->events[i])->name);
	}
}

bool stacks_commit(Stacks *stacks, GError **error)
{
	PerfImages *images = stacks->history->images;
	dismiss_workers(stacks);
	for (unsigned i = 0; i < stacks->tallies->count; i++) {
		const struct tally *tally = &stacks->tallies->each[i];
		import_holds(stacks->import, stacks->workers[i].holds);
		for (uint32_t id = 0; id < tally->frames->count; id++) {
			const struct site *site = interner_key(tally->frames, id);
			struct module *module = perf_module(images, site->module);
			module->used = true;
			if (site->is_symbol)
				module_announce_symbol(module, (uint32_t)site->offset);
			else
				module_announce_offset(images->modules, module, site->offset);
		}
		for (uint32_t id = 0; id < tally->contexts->count; id++) {
			uint32_t executable =
				executable_of(stacks, interner_key(tally->contexts, id));
			if (executable != NO_ID)
				perf_module(images, executable)->used = true;
		}
	}
	modules_open_used(images->modules);
	perf_images_drop_superseded(images);
	if (stacks->import->options->needs.symbols)
		methods_unite(images);
	modules_add_announced(images->modules);
	declare_events(stacks);
	struct resolvers resolvers = { resolve_frame, resolve_context, stacks };
	return tallies_commit(stacks->tallies, stacks->import, &resolvers, error);
}
