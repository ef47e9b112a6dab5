// Sets up the process, runs the command, and tells its error.
#include "commands.h"
#include "io/scratch.h"
#include "terminal.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>

int main(int argc, const char **argv)
{
	// Names in tar and zip files are UTF-8; numbers stay those of the C locale.
	setlocale(LC_CTYPE, "C.UTF-8");
	// Both become failed writes, which leave nothing behind.
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	scratch_watch_signals();

	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(GError) error = NULL;
	int status = run_report(argc, argv, binaries, &error);
	if (!error && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
		(void)fail(&error, "cannot write: %s", g_strerror(errno));
		status = EXIT_FAILURE;
	}
	if (error)
		tell("error: ", error->message);
	scratch_remove_all();
	return status;
}
