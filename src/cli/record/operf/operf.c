// The operf link: records with perf, and keeps the result in OProfile's session directory.
#include "../../commands.h"
#include "../../terminal.h"
#include "../aftermath.h"
#include "../settings.h"
#include "events.h"
#include "io/files.h"
#include "session_dir.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// operf's statuses, besides EXIT_FAILURE for a wrong command line or set-up.
enum { RECORDER_FAILED = 2, CONVERSION_FAILED = 4 };

typedef struct {
	OperfRecording *recording;
	struct recording target;
	const char *session_dir, *vmlinux; // may be NULL
	GPtrArray *events, *notices;
	struct perf_events chosen;
	bool appends, verbose, wants_usage, wants_version;
} Request;

static void request_clear(Request *request)
{
	operf_recording_free(request->recording);
	g_ptr_array_unref(request->events);
	g_ptr_array_unref(request->chosen.texts);
	g_ptr_array_unref(request->notices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static const char usage[] =
	"usage: operf [ options ] [ --system-wide | --pid <pid> | [ command [ args ] ] ]\n"
	"  -g, --callgraph         record whole stacks\n"
	"  -e, --events=LIST       each as NAME:COUNT[:MASK[:KERNEL[:USER]]]\n"
	"  -p, --pid=PID           profile this process, until it ends or SIGINT comes\n"
	"  -s, --system-wide       profile all processes, until SIGINT comes\n"
	"  -d, --session-dir=DIR   keep the samples here, and not in ./oprofile_data\n"
	"  -a, --append            add to the current session\n"
	"  -t, --separate-thread   give each thread a column in reports\n"
	"  -c, --separate-cpu      give each CPU a column in reports\n"
	"  -k, --vmlinux=FILE      the kernel's image\n"
	"  -l, --lazy-conversion   convert the samples at the end, as is always done\n"
	"  -V, --verbose=all       show the settings for perf\n"
	"  -v, --version           show the version\n"
	"See opreport-like-links(1) for the rest.\n";

// popt takes no abbreviations, which operf's scripts use.
static const struct option long_options[] = {
	{ "callgraph", no_argument, NULL, 'g' },
	{ "events", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "system-wide", no_argument, NULL, 's' },
	{ "session-dir", required_argument, NULL, 'd' },
	{ "append", no_argument, NULL, 'a' },
	{ "separate-thread", no_argument, NULL, 't' },
	{ "separate-cpu", no_argument, NULL, 'c' },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "lazy-conversion", no_argument, NULL, 'l' },
	{ "verbose", required_argument, NULL, 'V' },
	{ "version", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ "usage", no_argument, NULL, 'u' },
	{ 0 },
};

// As in operf, an event that is spelled twice alike counts once.
static void add_events(GPtrArray *events, const char *list)
{
	g_auto(GStrv) items = g_strsplit(list, ",", 0);
	for (char **item = items; *item; item++) {
		if (**item && !g_ptr_array_find_with_equal_func(events, *item, g_str_equal, NULL))
			g_ptr_array_add(events, g_strdup(*item));
	}
}

static bool take_option(Request *request, int letter, const char *value, GError **error)
{
	int64_t pid = 0;
	switch (letter) {
	case 'g':
		request->recording->callgraph = true;
		break;
	case 'e':
		add_events(request->events, value);
		break;
	case 'p':
		if (!g_ascii_string_to_signed(value, 10, 1, INT_MAX, &pid, NULL))
			return fail(error, "Invalid numeric value for --pid option.");
		request->target.pid = (pid_t)pid;
		break;
	case 's':
		request->target.system_wide = true;
		break;
	case 'd':
		request->session_dir = *value ? value : NULL;
		break;
	case 'a':
		request->appends = true;
		break;
	case 't':
		request->recording->separate_thread = true;
		break;
	case 'c':
		request->recording->separate_cpu = true;
		break;
	case 'k':
		request->vmlinux = *value ? value : NULL;
		break;
	case 'l':
		break;
	case 'V':
		request->verbose = true;
		return g_regex_match_simple("^((debug|record|convert|misc|sfile|arcs|all)(,|$))+$",
					    value, G_REGEX_RAW, 0) ||
		       fail(error,
			    "Verbosity argument %s is not valid. Valid verbosity options are: "
			    "debug,record,convert,misc,sfile,arcs,all",
			    value);
	case 'v':
		request->wants_version = true;
		break;
	default:
		request->wants_usage = true;
	}
	return true;
}

static bool parse_words(Request *request, int argc, const char **argv, GError **error)
{
	while (!request->wants_usage && !request->wants_version) {
		int letter = getopt_long(argc, (char **)argv, "+ge:p:sd:atck:lV:vhu", long_options,
					 NULL);
		if (letter == -1) {
			struct recording *target = &request->target;
			target->command = optind < argc ? argv + optind : NULL;
			request->wants_usage =
				!!target->command + !!target->pid + target->system_wide != 1;
			break;
		}
		if (!take_option(request, letter, optarg, error))
			return false;
	}
	return true;
}

static bool choose_kernel(Request *request, GError **error)
{
	const char *file = request->vmlinux;
	if (file && !is_elf_file(file))
		return fail(error,
			    "The specified vmlinux file (%s) does not seem to be valid; "
			    "give the uncompressed vmlinux, and no vmlinuz",
			    file);
	request->recording->kernel = file ? path_resolve("", file) : NULL;
	if (!request->recording->kernel)
		request->recording->kernel =
			g_strdup(shows_kernel_addresses() ? KALLSYMS : NO_VMLINUX);
	return true;
}

// `settings` gets the options for perf, and must outlive the recorder.
static Recorder *start(Request *request, GPtrArray *settings, GError **error)
{
	struct wishes wishes = { .events = request->chosen.texts,
				 .frequency = (unsigned)request->chosen.rate + 1,
				 .events_have_periods = true,
				 .call_graph = request->recording->callgraph ? NULL : "none",
				 .system_wide = request->target.system_wide };
	request->target.needs_kernel = request->chosen.needs_kernel;
	g_ptr_array_add(settings, g_strdup("--sample-cpu"));
	Recorder *recorder = start_sampling(&request->target, &wishes, settings, error);
	g_autofree char *words = g_strjoinv(" ", (char **)settings->pdata);
	if (request->verbose)
		tell(NOTE "perf record ", words);
	return recorder;
}

// The other links' parser gives the line that scripts read.
static void print_version(void)
{
	static const struct option_group groups[] = { { "", common_options }, { 0 } };
	const char *words[] = { "operf", "--version", NULL };
	options_free(options_parse(
		&(struct usage){ .link = "operf", .synopsis = "", .groups = groups }, words, NULL));
}

static void tell_and_forget(GPtrArray *notices)
{
	tell_notices(notices);
	g_ptr_array_set_size(notices, 0);
}

// The command's failure is told, but is none of ours.
static void tell_ending(int ending)
{
	if (WIFEXITED(ending) && WEXITSTATUS(ending))
		fprintf(stderr, "profiled app exited with the following status: %d\n",
			WEXITSTATUS(ending));
	if (WIFSIGNALED(ending) && WTERMSIG(ending) != SIGKILL)
		fprintf(stderr, "profiled app killed by signal %d\n", WTERMSIG(ending));
}

static bool convert(Request *request, SessionDir *directory, const char *file,
		    BinaryCache *binaries, GError **error)
{
	g_autoptr(Profile) profile = operf_recording_store(
		request->recording, file, directory->recording, binaries, request->notices, error);
	tell_and_forget(request->notices);
	int64_t samples = 0;
	for (uint32_t i = 0; profile && i < profile->records->count; i++)
		samples += records_get(profile->records, i).amount.samples;
	if (profile && session_dir_commit(directory, samples, error)) {
		cache_images(profile, binaries);
		return true;
	}
	g_autofree char *spare = g_build_filename(directory->samples, "operf.data", NULL);
	if (!rename(file, spare))
		tell(NOTE "perf's own recording is kept as ", spare);
	g_prefix_error(error, "Error converting operf sample data: ");
	return false;
}

// *stop_signal gets the signal that stopped the recording, if one did.
static int record(Request *request, BinaryCache *binaries, int *stop_signal, GError **error)
{
	g_autoptr(SessionDir) directory =
		session_dir_open(request->session_dir, request->appends, error);
	if (!directory)
		return EXIT_FAILURE;
	g_autofree char *beside = g_build_filename(directory->workplace, "operf.data", NULL);
	request->target.beside = beside;
	g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
	// Until it is freed, no signal that stops a recording can cut the conversion short.
	g_autoptr(Recorder) recorder = start(request, settings, error);
	// What operf would find out before it starts its recorder is a fault of the set-up.
	if (!recorder)
		return (*error)->domain != G_SPAWN_ERROR && may_record(request->target.system_wide)
			       ? RECORDER_FAILED
			       : EXIT_FAILURE;
	tell_and_forget(request->notices);
	if (!request->target.command) {
		printf("operf: Press Ctl-c or 'kill -SIGINT %d' to stop profiling\n", getpid());
		fflush(stdout);
	}
	fputs("operf: Profiler started\n", stderr);
	recorder_run(recorder);
	session_dir_lock(directory);
	bool recorded = recorder_finish(recorder, error);
	*stop_signal = recorder->stop_signal;
	if (!recorder->stop_signal)
		tell_ending(recorder->command_ending);
	if (!recorded) {
		g_prefix_error(error, "Error running profiler: ");
		return RECORDER_FAILED;
	}
	if (!convert(request, directory, recorder->file, binaries, error))
		return CONVERSION_FAILED;
	fputs("\nProfiling done.\n", stderr);
	return EXIT_SUCCESS;
}

int run_operf(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	g_auto(Request) request = { .recording = operf_recording_new(),
				    .target.kills_command = true,
				    .events = g_ptr_array_new_with_free_func(g_free),
				    .chosen.texts = g_ptr_array_new_with_free_func(g_free),
				    .notices = g_ptr_array_new_with_free_func(g_free) };
	if (!parse_words(&request, argc, argv, error))
		return EXIT_FAILURE;
	if (request.wants_version) {
		print_version();
		return EXIT_SUCCESS;
	}
	if (request.wants_usage) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	request.recording->is_private = !request.target.command;
	struct cpu cpu = this_cpu();
	if (!choose_kernel(&request, error) ||
	    !choose_events(request.events, &cpu, request.recording, &request.chosen,
			   request.notices, error))
		return EXIT_FAILURE;
	int stop_signal = 0, status = record(&request, binaries, &stop_signal, error);
	// Only SIGINT is operf's normal stop. Any other signal ends it, though its samples stay.
	if (status == EXIT_SUCCESS && stop_signal && stop_signal != SIGINT) {
		signal(stop_signal, SIG_DFL);
		raise(stop_signal);
	}
	return status;
}
