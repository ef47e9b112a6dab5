// Sets up the process, runs the command, and tells its error.
#include "base/pages.h"
#include "commands.h"
#include "io/scratch.h"
#include "terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

// Each is run through a link with the name of OProfile's tool, or by its subcommand.
static const struct command_row {
	const struct usage *usage;
	const char *subcommand; // may be NULL
	command *run;
} commands[] = {
	{ &report_usage, NULL, run_report }, // the default
	{ &annotate_usage, "annotate", run_annotate }, { &archive_usage, "archive", run_archive },
	{ &opgprof_usage, NULL, run_opgprof },         { &opimport_usage, NULL, run_opimport },
	{ &record_usage, "record", run_record },
};

static int run(const struct command_row *row, const char **words, BinaryCache *binaries,
	       GError **error)
{
	if (strcmp(base_name(words[0]), row->usage->link) != 0)
		wrap_messages();
	g_autoptr(Task) task = task_new(row->usage, words, binaries, error);
	if (!task)
		return EXIT_FAILURE;
	return task->options->answered ? EXIT_SUCCESS : row->run(task, error);
}

// Through a link there are no subcommands, as "annotate" may be the name of an image there.
static int dispatch(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	if (!strcmp(base_name(argv[0]), "operf"))
		return run_operf(argc, argv, binaries, error);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(base_name(argv[0]), commands[i].usage->link))
			return run(&commands[i], argv, binaries, error);
	}
	for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(commands); i++) {
		if (g_strcmp0(argv[1], commands[i].subcommand) != 0)
			continue;
		g_autofree char *name = g_strconcat(base_name(argv[0]), " ", argv[1], NULL);
		g_autofree const char **words = g_memdup2(argv + 1, (size_t)argc * sizeof *argv);
		words[0] = name;
		return run(&commands[i], words, binaries, error);
	}
	int status = run(&commands[0], argv, binaries, error);
	for (size_t i = 0; *error && i < G_N_ELEMENTS(commands); i++) {
		const char *word = commands[i].subcommand;
		if (word && g_strv_contains(argv + 1, word) &&
		    !g_file_test(word, G_FILE_TEST_EXISTS))
			g_prefix_error(error, "\"%s\" is a subcommand only as the first argument; ",
				       word);
	}
	return status;
}

// The next file that is opened would take the number of a closed standard stream, and get what is
// meant for that. The stand-ins are open the wrong way round, so using them still fails.
static bool fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			return false;
	}
	return true;
}

int main(int argc, const char **argv)
{
	if (!fill_closed_streams())
		return EXIT_FAILURE;
	// Names in tar and zip files are UTF-8; numbers stay those of the C locale.
	setlocale(LC_CTYPE, "C.UTF-8");
	// Both become failed writes, which leave nothing behind.
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	// If our parent has this one ignored, we cannot learn how a pager or objdump ended.
	signal(SIGCHLD, SIG_DFL);
	scratch_watch_signals();
	pages_keep_freed();

	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(GError) error = NULL;
	int status = dispatch(argc, argv, binaries, &error);
	if (!error && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
		(void)fail(&error, "cannot write: %s", g_strerror(errno));
		status = EXIT_FAILURE;
	}
	if (error)
		tell("error: ", error->message);
	scratch_remove_all();
	return status;
}
