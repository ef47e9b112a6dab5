#include "events.h"

#include "base/notices.h"
#include "import/event_files.h"

#include <math.h>

enum {
	MOST_EVENTS = 24,
	USUAL_COUNT = 100000,
	// Both give about a thousand samples a second, which leaves room for deep stacks.
	CALLGRAPH_COUNT = 3000000,
	CALLGRAPH_COUNT_BY_CLOCK = 750000,
	CALLGRAPH_FACTOR = 15, // by which an event's least count grows with --callgraph
	// Samples in a second on one CPU. A busy virtual machine loses ticks of a faster clock, and
	// a call graph needs a copy of the stack each time.
	MOST_BY_COUNTER = 60000,
	MOST_BY_CLOCK = 4000,
	MOST_WITH_STACKS = 8000,
	CLOCK_MHZ = 1000, // the clock counts nanoseconds, as a CPU of this speed counts cycles
	ASSUMED_MHZ = 3000,
	ASSUMED_RATE = 1000, // of samples, where nothing tells
};

// The kernel throttles by what each of its ticks sees, so bursts need some room.
#define SHARE_OF_LIMIT 0.8

enum kind {
	CYCLES,
	REFERENCE_CYCLES,
	INSTRUCTIONS,
	CACHE_REFERENCES,
	CACHE_MISSES,
	BRANCHES,
	BRANCH_MISSES
};

// The events that perf knows on every CPU.
static const struct general_event {
	const char *perf_name, *description;
	unsigned least_count;
	double per_cycle; // about how many there can be; 0 if that depends on the program
} generals[] = {
	[CYCLES] = { "cycles", "Clock cycles when not halted", 6000, 1 },
	[REFERENCE_CYCLES] = { "ref-cycles", "Cycles at the nominal speed", 6000, 1 },
	[INSTRUCTIONS] = { "instructions", "Retired instructions", 6000, 2 },
	[CACHE_REFERENCES] = { "cache-references", "Cache references", 500, 0 },
	[CACHE_MISSES] = { "cache-misses", "Cache misses", 500, 0 },
	[BRANCHES] = { "branches", "Retired branches", 500, 0 },
	[BRANCH_MISSES] = { "branch-misses", "Mispredicted branches", 500, 0 },
};

// OProfile's names for them, in either case. Each also goes by the number or a name of its mask.
static const struct alias {
	const char *name;
	enum kind kind;
	uint32_t unit_mask;
	const char *mask_names[2];
} aliases[] = {
	{ "CPU_CLK_UNHALTED", CYCLES, .mask_names = { "thread", "thread_p" } },
	{ "GLOBAL_POWER_EVENTS", CYCLES, .unit_mask = 1 },
	{ "CPU_CYCLES", CYCLES, .unit_mask = 0 },
	{ "CYCLES", CYCLES, .unit_mask = 0 },
	{ "PM_CYC", CYCLES, .unit_mask = 0 },
	{ "PM_RUN_CYC", CYCLES, .unit_mask = 0 },
	{ "UNHALTED_REFERENCE_CYCLES", REFERENCE_CYCLES, .unit_mask = 1 },
	{ "INST_RETIRED", INSTRUCTIONS, .mask_names = { "any", "any_p" } },
	{ "RETIRED_INSTRUCTIONS", INSTRUCTIONS, .unit_mask = 0 },
	{ "INSTR_EXECUTED", INSTRUCTIONS, .unit_mask = 0 },
	{ "INSTRUCTIONS", INSTRUCTIONS, .unit_mask = 0 },
	{ "PM_INST_CMPL", INSTRUCTIONS, .unit_mask = 0 },
	{ "PM_RUN_INST_CMPL", INSTRUCTIONS, .unit_mask = 0 },
	{ "LLC_MISSES", CACHE_MISSES, .unit_mask = 0x41 },
	{ "LLC_REFS", CACHE_REFERENCES, .unit_mask = 0x4f },
	{ "LONGEST_LAT_CACHE", CACHE_MISSES, 0x41, { "miss" } },
	{ "LONGEST_LAT_CACHE", CACHE_REFERENCES, 0x4f, { "reference" } },
	// On ARM, perf's cache events are those of the first level.
	{ "L1D_CACHE", CACHE_REFERENCES, .unit_mask = 0 },
	{ "L1D_CACHE_REFILL", CACHE_MISSES, .unit_mask = 0 },
	{ "BR_INST_RETIRED", BRANCHES, .mask_names = { "all_branches" } },
	{ "RETIRED_BRANCH_INSTRUCTIONS", BRANCHES, .unit_mask = 0 },
	{ "PM_BRU_FIN", BRANCHES, .unit_mask = 0 },
	{ "BR_MISS_PRED_RETIRED", BRANCH_MISSES, .unit_mask = 0 },
	{ "BR_MISP_RETIRED", BRANCH_MISSES, .mask_names = { "all_branches" } },
	{ "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", BRANCH_MISSES, .unit_mask = 0 },
	{ "BR_MIS_PRED", BRANCH_MISSES, .unit_mask = 0 },
	{ "PM_BR_MPRED_CMPL", BRANCH_MISSES, .unit_mask = 0 },
};

// An event on its way from the command line to perf.
typedef struct {
	struct operf_event stated;
	char *mask; // as given; NULL for the default, which 0 stands for too
	bool in_kernel, in_user;
	char *perf_name;
	uint64_t least_count;
	double per_second; // about how many there can be on a CPU, or 0
} Choice;

static void choice_clear(void *data)
{
	Choice *choice = data;
	operf_event_clear(&choice->stated);
	g_free(choice->mask);
	g_free(choice->perf_name);
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;
	*number = g_ascii_strtoull(text, &end, 0);
	return g_ascii_isdigit(*text) && !*end && *number <= INT64_MAX;
}

static bool parse_spec(const char *spec, Choice *choice, GError **error)
{
	enum { NAME, COUNT, MASK, KERNEL, USER, PARTS };
	g_auto(GStrv) parts = g_strsplit(spec, ":", 0);
	unsigned given = g_strv_length(parts);
	if (!given || given > PARTS || !*parts[NAME])
		return fail(error, "Invalid event %s; expected NAME:COUNT[:MASK[:KERNEL[:USER]]]",
			    spec);
	if (given <= COUNT || !parse_number(parts[COUNT], &choice->stated.count))
		return fail(error, "Invalid count for event %s; expected NAME:COUNT", spec);
	uint64_t numbers[PARTS] = { [KERNEL] = 1, [USER] = 1 };
	for (unsigned part = KERNEL; part < given; part++) {
		if (*parts[part] && !parse_number(parts[part], &numbers[part]))
			return fail(error, "Invalid event part %s", parts[part]);
	}
	choice->stated.name = g_strdup(parts[NAME]);
	if (given > MASK && *parts[MASK] &&
	    (!parse_number(parts[MASK], &numbers[MASK]) || numbers[MASK]))
		choice->mask = g_strdup(parts[MASK]);
	choice->in_kernel = numbers[KERNEL];
	choice->in_user = numbers[USER];
	return choice->in_kernel || choice->in_user ||
	       fail(error, "Invalid event %s, which counts neither in the kernel nor outside",
		    spec);
}

static const struct alias *find_alias(const Choice *choice, bool is_arm)
{
	const char *mask = choice->mask;
	uint64_t number;
	for (const struct alias *alias = aliases; alias < aliases + G_N_ELEMENTS(aliases);
	     alias++) {
		if (g_ascii_strcasecmp(alias->name, choice->stated.name) != 0 ||
		    (g_str_has_prefix(alias->name, "L1D") && !is_arm))
			continue;
		if (!mask || (parse_number(mask, &number) && number == alias->unit_mask) ||
		    !g_strcmp0(mask, alias->mask_names[0]) ||
		    !g_strcmp0(mask, alias->mask_names[1]))
			return alias;
	}
	return NULL;
}

static void take_general(Choice *choice, const struct alias *alias, const struct cpu *cpu)
{
	const struct general_event *general = &generals[alias->kind];
	bool by_clock =
		!cpu->has_counters && (alias->kind == CYCLES || alias->kind == REFERENCE_CYCLES);
	choice->stated.by_clock = by_clock;
	choice->stated.unit_mask = alias->unit_mask;
	choice->stated.mask_description = g_strdup("No unit mask");
	choice->stated.description = g_strdup(
		by_clock ? "CPU time in nanoseconds, for lack of a counter" : general->description);
	choice->perf_name = g_strdup(by_clock ? "cpu-clock" : general->perf_name);
	choice->least_count = general->least_count;
	choice->per_second = general->per_cycle * 1e6 * (by_clock ? CLOCK_MHZ : cpu->mhz ?: ASSUMED_MHZ);
}

// Returns the number by which the kernel knows an event of OProfile's files.
static uint64_t raw_code(const char *cpu_type, const struct listed_event *event)
{
	uint64_t mask = event->unit_mask & 0xff;
	if (g_str_has_prefix(cpu_type, "ppc64/"))
		return event->code | mask << 32;
	if (g_str_has_prefix(cpu_type, "arm/"))
		return event->code;
	// AMD's codes have four more bits, which lie in the upper half of the register.
	return (event->code & 0xff) | (event->code & 0xf00) << 24 | mask << 8 | event->extra_bits;
}

static bool take_listed(Choice *choice, const struct cpu *cpu, GError **error)
{
	struct listed_event listed;
	if (!event_files_find(event_files_directory(), cpu->type ?: "this CPU", choice->stated.name,
			      choice->mask, &listed, error))
		return false;
	choice->stated.unit_mask = listed.unit_mask;
	choice->stated.description = listed.description;
	choice->stated.mask_description = listed.mask_description;
	choice->perf_name = g_strdup_printf("r%" PRIx64, raw_code(cpu->type ?: "", &listed));
	choice->least_count = listed.least_count;
	return true;
}

static bool choose(const char *spec, const struct cpu *cpu, bool callgraph, Choice *choice,
		   GError **error)
{
	if (!parse_spec(spec, choice, error))
		return false;
	const struct alias *alias = find_alias(choice, g_str_has_prefix(cpu->type ?: "", "arm/"));
	if (alias)
		take_general(choice, alias, cpu);
	else if (!take_listed(choice, cpu, error))
		return false;
	const struct operf_event *event = &choice->stated;
	uint64_t least = MAX(choice->least_count, 1) * (callgraph ? CALLGRAPH_FACTOR : 1);
	if (event->count < least)
		return fail(error,
			    "Count %" PRIu64 " for event %s is below the minimum %" PRIu64 "%s",
			    event->count, event->name, least, callgraph ? " for a call graph" : "");
	return cpu->has_counters || event->by_clock ||
	       fail(error,
		    "%s needs a hardware counter, and this machine has none, as is usual in a "
		    "virtual "
		    "one; only %s can be had",
		    event->name, cpu->cycles);
}

// opreport's order of columns: by unit mask, then by name and count as text.
static int compare_choices(const void *left, const void *right)
{
	const Choice *a = left, *b = right;
	g_autofree char *one = g_strdup_printf("%s.%" PRIu64, a->stated.name, a->stated.count);
	g_autofree char *other = g_strdup_printf("%s.%" PRIu64, b->stated.name, b->stated.count);
	return COMPARE(a->stated.unit_mask, b->stated.unit_mask) ?: strcmp(one, other);
}

// A kernel that throttles drops samples unevenly, so the count is raised to stay below its limit.
static uint64_t period_of(const Choice *choice, const struct cpu *cpu, bool callgraph,
			  GPtrArray *notices)
{
	const struct operf_event *event = &choice->stated;
	double most = event->by_clock ? MOST_BY_CLOCK : MOST_BY_COUNTER;
	most = callgraph ? MIN(MOST_WITH_STACKS, most) : most;
	double allowed = MAX(SHARE_OF_LIMIT * (double)cpu->most_samples, 1);
	uint64_t period =
		MAX(event->count, (uint64_t)ceil(choice->per_second / MIN(most, allowed)));
	if (event->by_clock)
		add_notice(notices,
			   NOTE
			   "this machine has no cycle counter, so the CPU clock stands in for %s, "
			   "with a nanosecond for each cycle",
			   event->name);
	if (period > event->count)
		add_notice(
			notices,
			NOTE "the count for %s is raised to %" PRIu64 ", for at most %.0f samples "
			     "a second%s",
			event->name, period, MIN(most, allowed),
			allowed < most ? "; kernel.perf_event_max_sample_rate allows no more" : "");
	return period;
}

// The same event twice would count each sample twice.
static bool overlap(const Choice *a, const Choice *b)
{
	return !compare_choices(a, b) &&
	       ((a->in_kernel && b->in_kernel) || (a->in_user && b->in_user));
}

static void describe_cpu(OperfRecording *recording, const struct cpu *cpu)
{
	recording->cpu_type = g_strdup(cpu->type);
	recording->cpu = g_strdup(cpu->type ? cpu_type_name(cpu->type) : NULL);
	// Scripts get seconds from samples, count and speed.
	double mhz = cpu->has_counters ? cpu->mhz : CLOCK_MHZ;
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	recording->mhz = mhz > 0 ? g_strdup(g_ascii_formatd(text, sizeof text, "%g", mhz)) : NULL;
}

bool choose_events(const GPtrArray *specs, const struct cpu *cpu, OperfRecording *recording,
		   struct perf_events *chosen, GPtrArray *notices, GError **error)
{
	if (specs->len > MOST_EVENTS)
		return fail(error,
			    "Number of events specified is greater than allowed maximum of %d.",
			    MOST_EVENTS);
	int with_stacks = cpu->has_counters ? CALLGRAPH_COUNT : CALLGRAPH_COUNT_BY_CLOCK;
	g_autofree char *usual = g_strdup_printf("%s:%d", cpu->cycles,
						 recording->callgraph ? with_stacks : USUAL_COUNT);
	g_autoptr(GArray) choices = array_of(Choice);
	g_array_set_clear_func(choices, choice_clear);
	g_array_set_size(choices, MAX(specs->len, 1));
	Choice *each = (Choice *)choices->data;
	for (unsigned i = 0; i < choices->len; i++) {
		if (!choose(specs->len ? specs->pdata[i] : usual, cpu, recording->callgraph,
			    &each[i], error))
			return false;
		for (unsigned earlier = 0; earlier < i; earlier++) {
			if (overlap(&each[earlier], &each[i]))
				return fail(error, "All events must be distinct.");
		}
	}
	g_array_sort(choices, compare_choices);
	describe_cpu(recording, cpu);
	for_each_in(Choice, choice, choices) {
		// Without a modifier, perf leaves the kernel out by itself where it must.
		const char *modifier = !choice->in_kernel ? "u" : !choice->in_user ? "k" : "";
		uint64_t period = period_of(choice, cpu, recording->callgraph, notices);
		// Like a counter of cycles, the clock is to leave idle CPUs out.
		g_ptr_array_add(chosen->texts,
				g_strdup_printf("%s/period=%" PRIu64 ",name=" OPERF_EVENT "%u/%s%s",
						choice->perf_name, period,
						recording->events->len + 1, modifier,
						choice->stated.by_clock ? "I" : ""));
		chosen->rate += choice->per_second / (double)period ?: ASSUMED_RATE;
		chosen->needs_kernel |= !choice->in_user;
		g_array_append_val(recording->events, choice->stated);
		choice->stated = (struct operf_event){ 0 };
	}
	return true;
}
