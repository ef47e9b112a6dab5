// The record command: its options, what it tells, and its status.
#include "../commands.h"
#include "../terminal.h"
#include "aftermath.h"
#include "base/notices.h"
#include "io/scratch.h"
#include "machine.h"
#include "runtimes.h"
#include "settings.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct option_row rows[] = {
	{ "output", 'o', "FILE", .help = "write here, not to perf.data" },
	{ "freq", 'F', "HZ", .help = "samples a second" },
	{ "event", 'e', "EVENTS", .help = "perf's events to sample, in place of the CPU clock" },
	{ "call-graph", 0, "HOW", .help = "dwarf, dwarf,SIZE, fp, lbr or none" },
	{ "callgraph", 'g', NULL, .help = "record stacks, as is done anyway" },
	{ "wall", 0, NULL, .help = "record where threads wait, too" },
	{ "pid", 'p', "PID", .help = "record this process" },
	{ "all-cpus", 'a', NULL, .help = "record the whole system" },
	{ "version", 'v', NULL, .help = "show the version" },
	{ "help", '?', NULL, .help = "show this help" },
	{ "usage", 0, NULL, .help = "show the options briefly" },
	{ 0 },
};

static const struct option_group groups[] = { { "Options:", rows }, { 0 } };

// It stands in for no tool, and no link can be called "/".
const struct usage record_usage = {
	"/", "[OPTION...] [--] [COMMAND...]", groups,
	.epilogue = "\nWith -p or -a it records until Ctrl-C, or while COMMAND runs.\n"
		    "See opreport-like-record(1) for the rest.\n",
	.takes_command = true
};

static bool parse_number(const Options *options, const char *name, unsigned *number, GError **error)
{
	const char *value = option_value(options, name);
	uint64_t parsed = 0;
	if (value && !g_ascii_string_to_unsigned(value, 10, 1, INT_MAX, &parsed, NULL))
		return fail(error, "--%s: \"%s\" is not a number from 1 up", name, value);
	*number = (unsigned)parsed;
	return true;
}

static bool parse_wishes(const Options *options, struct wishes *wishes, GError **error)
{
	const char *how = option_value(options, "call-graph");
	*wishes = (struct wishes){ .events = option_values(options, "event"),
				   .call_graph = how,
				   .wall = option_given(options, "wall"),
				   .system_wide = option_given(options, "all-cpus") };
	if (how && !g_regex_match_simple("^((dwarf|fp)(,[0-9]+)?|lbr|none)$", how, G_REGEX_RAW, 0))
		return fail(error,
			    "--call-graph: \"%s\" is not one of: dwarf dwarf,SIZE fp lbr none",
			    how);
	if (!g_strcmp0(how, "none") && option_given(options, "callgraph"))
		return fail(error, "-g contradicts --call-graph=none");
	return parse_number(options, "freq", &wishes->frequency, error);
}

static bool parse_target(const Options *options, struct recording *asked, GError **error)
{
	GPtrArray *command = options_new_list(options, NULL);
	g_ptr_array_extend(command, options->arguments, NULL, NULL);
	g_ptr_array_add(command, NULL);
	unsigned pid;
	if (!parse_number(options, "pid", &pid, error))
		return false;
	*asked = (struct recording){
		.command = command->pdata[0] ? (const char *const *)command->pdata : NULL,
		.pid = (pid_t)pid,
		.system_wide = option_given(options, "all-cpus"),
		.beside = option_value(options, "output") ?: "perf.data",
		.needs_kernel = option_given(options, "wall"),
	};
	if (asked->pid && asked->system_wide)
		return fail(error, "give -p or -a, not both");
	if (!asked->pid && !asked->system_wide && !asked->command)
		return fail(error, "give a command to record, or -p PID, or -a");
	struct stat status;
	if (!strcmp(asked->beside, "-") || g_str_has_suffix(asked->beside, "/") ||
	    (!stat(asked->beside, &status) && !S_ISREG(status.st_mode)))
		return fail(error, "cannot write %s: a recording needs a regular file",
			    asked->beside);
	return true;
}

static void append_words(GString *line, const char *const *words)
{
	for (; *words; words++) {
		g_autofree char *quoted = shell_word(*words);
		g_string_append_printf(line, " %s", quoted);
	}
}

// This is the command that records the same without us. It is not wrapped, so it can be pasted.
static void show_perf_command(const struct recording *asked)
{
	g_autoptr(GString) line = g_string_new("perf record");
	append_words(line, asked->settings);
	append_words(line, (const char *[]){ "-o", asked->beside, asked->system_wide ? "-a" : NULL,
					     NULL });
	if (asked->pid)
		g_string_append_printf(line, " -p %d", asked->pid);
	if (asked->command) {
		g_string_append(line, " --");
		append_words(line, asked->command);
	}
	fprintf(stderr, "%s\n", line->str);
}

// perf makes this change without a word.
static void tell_if_cycles_become_clock(const GPtrArray *events)
{
	for_each_pointer(const char, event, events) {
		if (strstr(event, "cycles") && !may_have_counters()) {
			tell(NOTE, "this machine counts no cycles, so the CPU clock is sampled");
			return;
		}
	}
}

// A shell must see the signal itself: it leaves a loop only if its command died of SIGINT.
static int end_as(int ending)
{
	if (WIFSIGNALED(ending)) {
		fflush(stdout);
		scratch_remove_all();
		prctl(PR_SET_DUMPABLE, 0); // A core file of ours would replace the command's.
		signal(WTERMSIG(ending), SIG_DFL);
		raise(WTERMSIG(ending));
		return 128 + WTERMSIG(ending);
	}
	return WEXITSTATUS(ending);
}

static int status_of_failed_start(const GError *error)
{
	enum { CANNOT_RUN = 126, NOT_FOUND = 127 }; // as a shell exits
	if (error->domain != G_SPAWN_ERROR)
		return EXIT_FAILURE;
	return error->code == G_SPAWN_ERROR_NOENT ? NOT_FOUND : CANNOT_RUN;
}

int run_record(Task *task, GError **error)
{
	struct wishes wishes;
	struct recording asked;
	if (!parse_wishes(task->options, &wishes, error) ||
	    !parse_target(task->options, &asked, error))
		return EXIT_FAILURE;
	const char *advice = NULL;
	if (!asked.system_wide)
		advice = asked.pid ? advice_for_process(asked.pid)
				   : advice_for_command(asked.command);

	GPtrArray *settings = options_new_list(task->options, g_free);
	g_autoptr(Recorder) recorder = start_sampling(&asked, &wishes, settings, error);
	if (!recorder)
		return status_of_failed_start(*error);
	bool on_terminal = isatty(STDERR_FILENO);
	if (on_terminal)
		show_perf_command(&asked);
	tell_if_cycles_become_clock(wishes.events);
	if (advice)
		tell(NOTE, advice);
	if (!asked.command)
		tell("", "recording; stop with Ctrl-C");
	recorder_run(recorder);
	if (!recorder_finish(recorder, error) ||
	    !keep_recording(recorder->file, asked.beside, error))
		return EXIT_FAILURE;
	int ending = recorder->command_ending;
	g_clear_pointer(&recorder, recorder_free); // Ctrl-C ends us again.
	review_recording(asked.beside, wishes.wall, on_terminal, task->import.binaries);
	return end_as(ending);
}
