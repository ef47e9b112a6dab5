#include "history.h"

#include "../modules/jit_modules.h"
#include "../modules/jitdump.h"
#include "model/names.h"

#include <sys/sysmacros.h>

// A record that has been read, but has not taken effect yet.
struct waiting {
	uint64_t time, serial;
	uint32_t type;
	uint16_t misc;
	bool made_up;
	void *body;
	size_t size;
};

// Generated code that a process puts where other code was, or moves.
struct code_change {
	uint64_t time;
	uint32_t order; // in its file
	int32_t pid;
	uint32_t life;
	struct mapping mapping;
};

History *history_new(const Recording *recording, PerfImages *images)
{
	History *history = g_new(History, 1);
	*history = (History){ .recording = recording,
			      .images = images,
			      .maps = maps_new(),
			      .tasks = interner_new(sizeof(GArray *)),
			      .programs = array_of(struct program),
			      .commands = g_string_chunk_new(256),
			      .waiting = array_of(struct waiting),
			      .changes = array_of(struct code_change) };
	return history;
}

void history_free(History *history)
{
	for (uint32_t id = 0; id < history->tasks->count; id++)
		g_array_unref(*(GArray **)interner_value(history->tasks, id));
	for_each_in(struct waiting, record, history->waiting)
		g_free(record->body);
	interner_free(history->tasks);
	g_array_unref(history->maps);
	g_array_unref(history->programs);
	g_array_unref(history->waiting);
	g_array_unref(history->changes);
	g_string_chunk_free(history->commands);
	g_free(history);
}

bool history_wants(uint32_t type)
{
	return type == TYPE_MMAP || type == TYPE_MMAP2 || type == TYPE_COMM || type == TYPE_FORK ||
	       type == TYPE_KSYMBOL;
}

void history_add(History *history, uint32_t type, uint16_t misc, struct cursor body, uint64_t time,
		 bool made_up)
{
	struct waiting record = { time,
				  history->serial++,
				  type,
				  misc,
				  made_up,
				  g_memdup2(body.at, cursor_left(&body)),
				  cursor_left(&body) };
	g_array_append_val(history->waiting, record);
}

const GArray *history_task(const History *history, int32_t id)
{
	uint32_t found = interner_find(history->tasks, &id, sizeof id);
	return found == NO_ID ? NULL : *(GArray **)interner_value(history->tasks, found);
}

const struct moment *history_moment(const GArray *task, uint64_t time)
{
	static const struct moment nothing = { .program = NO_ID };
	if (!task)
		return &nothing;
	const struct moment *first = (const struct moment *)task->data;
	if (first[task->len - 1].time <= time)
		return &first[task->len - 1];
	for (size_t count = task->len; count > 1; count -= count / 2)
		first += first[count / 2].time <= time ? count / 2 : 0;
	return first->time <= time ? first : &nothing;
}

const struct moment *history_moment_within(const GArray *task, uint64_t time,
					   struct time_span *span)
{
	const struct moment *moment = history_moment(task, time);
	if (!task)
		return moment;
	const struct moment *first = (const struct moment *)task->data;
	const struct moment *next = time < first->time ? first : moment + 1;
	span->first = MAX(span->first, moment->time);
	if (next < first + task->len)
		span->last = MIN(span->last, next->time - 1);
	return moment;
}

void order_off_cpu_ids(const History *history, struct sample *sample, uint64_t time)
{
	int32_t first = sample->pid, second = sample->tid;
	if (history_moment(history_task(history, first), time)->program == NO_ID &&
	    history_moment(history_task(history, second), time)->program != NO_ID) {
		sample->pid = second;
		sample->tid = first;
	}
}

const struct mapping *history_kernel_mapping(const History *history, space_id modules,
					     uint64_t address)
{
	const struct mapping *main = &history->kernel;
	const struct mapping *module = maps_find(history->maps, modules, address);
	if (module)
		return module;
	return address >= main->start && address < main->end ? main : NULL;
}

static struct moment latest(const History *history, int32_t id)
{
	return *history_moment(history_task(history, id), UINT64_MAX);
}

// Returns the task's state from `time` on, for the caller to change. A record that comes too late
// changes the task's newest state instead.
static struct moment *change(History *history, int32_t id, uint64_t time)
{
	struct moment next = latest(history, id);
	GArray **task = interner_put(history->tasks, &id, sizeof id);
	*task = *task ?: array_of(struct moment);
	if (!(*task)->len || time > next.time) {
		next.time = time;
		g_array_append_val(*task, next);
	}
	return &g_array_index(*task, struct moment, (*task)->len - 1);
}

static struct program *program_at(const History *history, uint32_t id)
{
	return &g_array_index(history->programs, struct program, id);
}

static void start_program(History *history, struct moment *process, uint32_t fallback)
{
	struct program program = { NO_ID, fallback, process->command };
	process->program = g_array_append_val(history->programs, program)->len - 1;
}

static void apply_comm(History *history, const struct waiting *record, struct cursor in)
{
	int32_t pid = (int32_t)cursor_u32(&in), tid = (int32_t)cursor_u32(&in);
	g_autofree char *name = span_dup(cursor_text(in));
	if (in.overrun || pid == KERNEL_TASK)
		return;
	struct moment *task = change(history, tid, record->time);
	task->command = g_string_chunk_insert_const(history->commands, name);
	if (tid != pid)
		return;
	bool flags_exec = false;
	for_each_in(const struct attr, attr, history->recording->attrs)
		flags_exec |= attr->flags_exec;
	if (record->misc & MISC_COMM_EXEC) {
		task->before_exec = task->space;
		task->born = task->born || record->made_up ? task->born : record->time;
		task->space = task->generated = EMPTY_SPACE;
		task->life = ++history->lives;
		start_program(history, task, NO_ID);
	} else if (task->program == NO_ID) {
		start_program(history, task, NO_ID);
	} else {
		// Before Linux 3.16 an exec looks like a renaming, until its mappings arrive.
		const struct program *before = program_at(history, task->program);
		uint32_t executable =
			before->executable == NO_ID ? before->fallback : before->executable;
		if (!flags_exec || executable == NO_ID)
			start_program(history, task, executable);
	}
}

static void apply_fork(History *history, const struct waiting *record, struct cursor in)
{
	int32_t pid = (int32_t)cursor_u32(&in), parent = (int32_t)cursor_u32(&in);
	int32_t tid = (int32_t)cursor_u32(&in), parent_tid = (int32_t)cursor_u32(&in);
	if (in.overrun || pid == KERNEL_TASK || tid == KERNEL_TASK || parent == KERNEL_TASK)
		return;
	struct moment inherited = latest(history, parent);
	const char *command = latest(history, parent_tid).command;
	struct moment *task = change(history, tid, record->time);
	task->command = command;
	if (pid == parent || tid != pid)
		return;
	task->space = record->misc & MISC_FORK_MADE_UP ? EMPTY_SPACE : inherited.space;
	task->generated = record->misc & MISC_FORK_MADE_UP ? EMPTY_SPACE : inherited.generated;
	task->before_exec = EMPTY_SPACE;
	task->born = record->made_up || record->misc & MISC_FORK_MADE_UP ? 0 : record->time;
	task->life = ++history->lives;
	task->program = inherited.program;
	if (record->made_up || record->misc & MISC_FORK_MADE_UP)
		start_program(history, task, NO_ID);
}

static void map_kernel(History *history, uint64_t time, struct mapping mapping, struct span name,
		       uint64_t offset, struct file_identity *identity)
{
	PerfImages *images = history->images;
	bool is_main = span_take(&name, KERNEL_MAPPING);
	if (is_main || span_starts(name, KERNEL_ENTRY_MAPPING)) {
		mapping.to_offset = is_main ? 0 : offset - mapping.start;
		if (is_main && *identity->build_id)
			g_hash_table_insert(history->recording->build_ids, g_strdup(KERNEL_IMAGE),
					    g_strdup(identity->build_id));
		mapping.module = perf_images_add(images, span_of(KERNEL_IMAGE),
						 &(struct file_identity){ .kind = KIND_KERNEL });
	} else {
		identity->kind = KIND_KERNEL_MODULE;
		identity->start = mapping.start;
		identity->end = mapping.end;
		mapping.to_offset = -mapping.start;
		mapping.module = perf_images_add(images, name, identity);
	}
	if (is_main) {
		images->anchor = span_is(name, "_stext") ? "_stext" : "_text";
		images->anchor_address = offset;
		// With its addresses hidden, perf records an empty range.
		mapping.end = mapping.end > mapping.start ? mapping.end : UINT64_MAX;
		history->kernel = mapping;
	} else {
		struct moment *kernel = change(history, KERNEL_TASK, time);
		kernel->space = maps_add(history->maps, kernel->space, &mapping);
	}
}

static uint32_t user_module(History *history, int32_t pid, struct mapping *mapping,
			    struct span name, struct file_identity *identity)
{
	if (image_kind_of(name) == IS_ANONYMOUS) {
		struct moment process = latest(history, pid);
		mapping->to_offset = 0;
		return jit_add_map(history->images, pid, process.life, process.born);
	}
	if (jit_is_injected(name))
		return jit_add_injected(history->images, name, identity);
	if (span_is(name, "[vdso]")) {
		mapping->to_offset = -mapping->start;
		identity->kind = KIND_VDSO;
		identity->narrow = mapping->start <= UINT32_MAX;
	} else if (span_starts(name, "/")) {
		identity->kind = KIND_FILE;
	}
	return perf_images_add(history->images, name.size ? name : span_of(UNKNOWN_IMAGE),
			       identity);
}

static int compare_changes(const void *left, const void *right)
{
	const struct code_change *a = left, *b = right;
	return COMPARE(b->time, a->time) ?: COMPARE(b->order, a->order);
}

static void map_dump(History *history, const struct waiting *record, int32_t pid, struct span name)
{
	g_autoptr(GArray) placements = array_of(struct placement);
	uint32_t module = jit_add_dump(history->images, name, pid,
				       record->made_up ? 0 : record->time, placements);
	if (module == NO_ID)
		return;
	struct moment *process = change(history, pid, record->time);
	process->generated =
		maps_add(history->maps, EMPTY_SPACE,
			 &(struct mapping){ .end = JITDUMP_FIRST_PLACE, .module = module });
	uint32_t order = 0;
	for_each_in(const struct placement, at, placements) {
		struct code_change next = { at->time,
					    order++,
					    pid,
					    process->life,
					    { at->start, at->end, at->place - at->start, module } };
		g_array_append_val(history->changes, next);
	}
	g_array_sort(history->changes, compare_changes);
}

static void apply_changes(History *history, uint64_t time)
{
	for (GArray *left = history->changes; left->len; g_array_set_size(left, left->len - 1)) {
		const struct code_change *next =
			&g_array_index(left, struct code_change, left->len - 1);
		if (next->time > time)
			return;
		if (latest(history, next->pid).life != next->life)
			continue;
		struct moment *process = change(history, next->pid, next->time);
		process->generated = maps_add(history->maps, process->generated, &next->mapping);
	}
}

static bool is_library(const char *path)
{
	return g_str_has_suffix(path, ".so") || strstr(base_name(path), ".so.");
}

static void apply_mmap(History *history, const struct waiting *record, struct cursor in)
{
	int32_t pid = (int32_t)cursor_u32(&in);
	cursor_skip(&in, sizeof(int32_t)); // the tid
	struct mapping mapping = { .start = cursor_u64(&in), .module = NO_ID };
	if (__builtin_add_overflow(mapping.start, cursor_u64(&in), &mapping.end))
		mapping.end = UINT64_MAX;
	uint64_t offset = cursor_u64(&in);
	struct file_identity identity = { 0 };
	dev_t device = 0;
	if (record->type == TYPE_MMAP2) {
		// Either a build-id follows its size and three spare bytes, or an inode follows
		// its device. Then come the mapping's protection and flags.
		enum { BUILD_ID_OFFSET = 4 };
		struct cursor file = cursor_take(&in, MMAP2_ADDED_SIZE, 1);
		if (!in.overrun && record->misc & MISC_MMAP_BUILD_ID) {
			g_autofree char *hex = hex_digits(file.at + BUILD_ID_OFFSET,
							  MIN(file.at[0], BUILD_ID_BYTES));
			g_strlcpy(identity.build_id, hex, sizeof identity.build_id);
		} else {
			uint32_t major = cursor_u32(&file), minor = cursor_u32(&file);
			device = makedev(major, minor);
			identity.inode = cursor_u64(&file);
			identity.generation = cursor_u64(&file);
		}
	}
	uint16_t mode = record->misc & MODE_MASK;
	if (in.overrun || mode > MODE_USER)
		return; // a guest's mappings are of no use
	if (mode == MODE_KERNEL)
		return map_kernel(history, record->time, mapping, cursor_text(in), offset,
				  &identity);
	if (pid == KERNEL_TASK)
		return;

	if (!(record->misc & MISC_MMAP_DATA) && jit_is_dump(cursor_text(in)))
		return map_dump(history, record, pid, cursor_text(in));

	mapping.to_offset = offset - mapping.start;
	if (!(record->misc & MISC_MMAP_DATA))
		mapping.module = user_module(history, pid, &mapping, cursor_text(in), &identity);
	// `perf inject` writes its libraries along with the recording, long after their code ran.
	if (identity.kind == KIND_FILE && identity.inode && !jit_is_injected(cursor_text(in)))
		replaced_files_add(history->images->replaced, mapping.module,
				   perf_module(history->images, mapping.module)->path, device,
				   record->made_up ? 0 : record->time);
	struct moment *process = change(history, pid, record->time);
	process->space = maps_add(history->maps, process->space, &mapping);
	if (process->program == NO_ID)
		start_program(history, process, NO_ID);
	struct program *program = program_at(history, process->program);
	if (program->executable == NO_ID && identity.kind == KIND_FILE &&
	    !is_library(perf_module(history->images, mapping.module)->path))
		program->executable = mapping.module;
}

// Maps code that the kernel generated, such as a BPF program.
static void apply_ksymbol(History *history, const struct waiting *record, struct cursor in)
{
	enum { KSYMBOL_BPF = 1, WITHDRAWN = 1 };
	struct mapping mapping = { .start = cursor_u64(&in), .module = NO_ID };
	mapping.end = mapping.start + cursor_u32(&in);
	mapping.to_offset = -mapping.start;
	uint16_t type = cursor_u16(&in), flags = cursor_u16(&in);
	if (in.overrun)
		return;
	if (!(flags & WITHDRAWN) && cursor_text(in).size) {
		struct file_identity identity = { .start = mapping.start,
						  .generation = record->serial };
		mapping.module = perf_images_add(
			history->images,
			span_of(type == KSYMBOL_BPF ? "[bpf]" : "[kernel.generated]"), &identity);
		perf_module(history->images, mapping.module)->only_name = span_dup(cursor_text(in));
	}
	struct moment *kernel = change(history, KERNEL_TASK, record->time);
	kernel->space = maps_add(history->maps, kernel->space, &mapping);
}

static int compare_waiting(const void *left, const void *right)
{
	const struct waiting *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->serial, b->serial);
}

bool history_is_due(const History *history, uint64_t time)
{
	for_each_in(const struct waiting, record, history->waiting) {
		if (record->time <= time)
			return true;
	}
	const GArray *changes = history->changes;
	return changes->len &&
	       g_array_index(changes, struct code_change, changes->len - 1).time <= time;
}

void history_advance(History *history, uint64_t time)
{
	g_array_sort(history->waiting, compare_waiting);
	unsigned done = 0;
	for_each_in(struct waiting, record, history->waiting) {
		if (record->time > time)
			break;
		apply_changes(history, record->time);
		struct cursor in =
			cursor_over(record->body, record->size, history->recording->swapped);
		if (record->type == TYPE_COMM)
			apply_comm(history, record, in);
		else if (record->type == TYPE_FORK)
			apply_fork(history, record, in);
		else if (record->type == TYPE_KSYMBOL)
			apply_ksymbol(history, record, in);
		else
			apply_mmap(history, record, in);
		g_free(record->body);
		done++;
	}
	apply_changes(history, time);
	if (done)
		g_array_remove_range(history->waiting, 0, done);
}
