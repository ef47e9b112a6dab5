#include "settings.h"

#include "machine.h"

#include <sched.h>
#include <unistd.h>

// Sizes of the copy of the stack in a sample. The largest is perf's limit, the least its default.
enum { LARGEST_COPY = 65528, LEAST_COPY = 8192 };
// The least buffer holds a few of the largest samples.
enum { LEAST_BUFFER = 256 << 10, MOST_BUFFER = 64 << 20, MOST_BUFFERS = 256 << 20 };
// Just off the round rates, so that samples do not keep step with the program's own timers.
static const unsigned frequencies[] = { 1999, 999, 499, 249, 99 };

uint64_t buffer_size(uint64_t lockable, unsigned cpus)
{
	// Each buffer has a page of the kernel's before it.
	uint64_t share =
		MIN(lockable, MOST_BUFFERS + (uint64_t)cpus * (unsigned)getpagesize()) / cpus;
	uint64_t size = MOST_BUFFER;
	while (size > LEAST_BUFFER && size + (unsigned)getpagesize() > share)
		size /= 2;
	return size;
}

// Returns how many bytes of samples a CPU may produce in a second.
static uint64_t affordable_rate(const struct capacity *capacity)
{
	// One thread of perf drains all buffers. Without compression, the disk sets the limit.
	enum { COMPRESSED_RATE = 1 << 30, PLAIN_RATE = 64 << 20 };
	// perf is woken when a buffer is half full. The other half must last until it gets a CPU.
	// That takes longer where there are few, as all are then often busy.
	unsigned fills_a_second = capacity->cpus <= 4 ? 16 : 32;
	uint64_t drained = capacity->compresses ? COMPRESSED_RATE : PLAIN_RATE;
	return MIN(drained / capacity->cpus, capacity->buffer * fills_a_second);
}

// Whole stacks come before the frequency, unless the user has named that.
static unsigned choose_copy(const struct wishes *wishes, uint64_t rate)
{
	const char *how = wishes->call_graph ?: "dwarf";
	if (g_str_has_prefix(how, "dwarf,"))
		return (unsigned)strtoul(how + strlen("dwarf,"), NULL, 0);
	if (strcmp(how, "dwarf") != 0)
		return 0;
	uint64_t frequency = wishes->frequency ?: frequencies[G_N_ELEMENTS(frequencies) - 1];
	unsigned copy = 1 << 16;
	while (copy > LEAST_COPY && copy * frequency > rate)
		copy /= 2;
	return MIN(copy, LARGEST_COPY);
}

static unsigned choose_frequency(unsigned copy, uint64_t rate)
{
	size_t i = 0;
	while (i + 1 < G_N_ELEMENTS(frequencies) && (uint64_t)copy * frequencies[i] > rate)
		i++;
	return frequencies[i];
}

G_GNUC_PRINTF(2, 3) static void add(GPtrArray *words, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	g_ptr_array_add(words, g_strdup_vprintf(format, values));
	va_end(values);
}

static void add_events(GPtrArray *words, const struct wishes *wishes)
{
	bool has_timer = false;
	for_each_pointer(const char, event, wishes->events) {
		add(words, "--event=%s", event);
		has_timer |= strstr(event, "cpu-clock") || strstr(event, "task-clock");
	}
	// Every machine has this clock, and its samples are times. "I" leaves out idle CPUs.
	if (!wishes->events->len || (wishes->wall && !has_timer))
		add(words, "--event=cpu-clock%s", wishes->system_wide ? ":I" : "");
}

// Unlike sched:sched_switch, this event needs no tracefs. With "k", perf fails where it may not
// sample the kernel; without, it would record no switch at all. A thread can switch a hundred times
// as often as the timer ticks, so these samples get a smaller copy, of which a buffer holds many.
static void add_switches(GPtrArray *words, const struct capacity *capacity, bool copy_is_ours)
{
	enum { SAMPLES_IN_BUFFER = 2048 };
	uint64_t room = capacity->compresses ? capacity->buffer / SAMPLES_IN_BUFFER : 0;
	g_autofree char *copy =
		g_strdup_printf("call-graph=dwarf,stack-size=%" PRIu64 ",", MAX(room, LEAST_COPY));
	add(words, "--event=context-switches/period=1,%sname=context-switches/k",
	    copy_is_ours ? copy : "");
	add(words, "--switch-events");
}

void choose_settings(const struct wishes *wishes, const struct capacity *capacity, GPtrArray *words)
{
	uint64_t rate = affordable_rate(capacity);
	unsigned copy = choose_copy(wishes, rate);
	bool copy_is_ours = !wishes->call_graph || !strcmp(wishes->call_graph, "dwarf");

	add_events(words, wishes);
	if (wishes->wall)
		add_switches(words, capacity, copy_is_ours);
	if (!wishes->events_have_periods)
		add(words, "--freq=%u", wishes->frequency ?: choose_frequency(copy, rate));
	if (!wishes->events_have_periods && wishes->frequency)
		add(words, "--strict-freq");
	if (copy_is_ours)
		add(words, "--call-graph=dwarf,%u", copy);
	else if (strcmp(wishes->call_graph, "none") != 0)
		add(words, "--call-graph=%s", wishes->call_graph);
	// perf drops the kernel's samples if it must, but still asks for its part of the stack. New
	// kernels refuse that.
	if (!capacity->sees_kernel)
		add(words, "--user-callchains");
	// Without copies, samples are a hundred times as small, and large buffers only take time.
	enum { PLAIN_BUFFER = 4 << 20, COPIES_BUFFER = 16 << 20 };
	bool is_dense = wishes->wall || (copy && wishes->frequency > frequencies[0]);
	uint64_t wanted = is_dense ? MOST_BUFFER : copy ? COPIES_BUFFER : PLAIN_BUFFER;
	add(words, "--mmap-pages=%" PRIu64 "K", MIN(capacity->buffer, wanted) >> 10);
	if (capacity->compresses)
		add(words, "-z");
	add(words, "--clockid=mono"); // that of jitdump files
	add(words, "--buildid-mmap"); // With -z, perf notes build-ids in no other way.
	// Watching for BPF programs delays perf's end by up to a second.
	if (!wishes->system_wide)
		add(words, "--no-bpf-event");
}

static bool perf_compresses(void)
{
	const char *command[] = { "perf", "version", "--build-options", NULL };
	g_autofree char *told = NULL;
	return g_spawn_sync(NULL, (char **)command, NULL,
			    G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &told,
			    NULL, NULL, NULL) &&
	       g_regex_match_simple("zstd: \\[ [^]]*on", told, G_REGEX_RAW, 0);
}

static struct capacity capacity_for(const struct recording *asked)
{
	unsigned online = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t allowed;
	bool is_bound =
		!asked->system_wide && !sched_getaffinity(asked->pid, sizeof allowed, &allowed);
	return (struct capacity){ .cpus = is_bound ? (unsigned)CPU_COUNT(&allowed) : online,
				  .buffer = buffer_size(lockable_memory(online), online),
				  .compresses = perf_compresses(),
				  .sees_kernel = may_sample_kernel() };
}

// The user's other recordings take from the same locked memory, which only trying shows.
Recorder *start_sampling(struct recording *asked, const struct wishes *wishes, GPtrArray *words,
			 GError **error)
{
	int given = (int)words->len;
	for (struct capacity capacity = capacity_for(asked);; g_clear_error(error)) {
		g_ptr_array_set_size(words, given);
		choose_settings(wishes, &capacity, words);
		g_ptr_array_add(words, NULL);
		asked->settings = (const char *const *)words->pdata;
		Recorder *recorder = recorder_start(asked, error);
		capacity.buffer /= 2;
		if (!g_error_matches(*error, error_domain(), BUFFERS_TOO_LARGE) ||
		    capacity.buffer < LEAST_BUFFER)
			return recorder;
	}
}
