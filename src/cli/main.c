// Wires the parts together: import, analysis, output; then messages and the exit status.
#include "destination.h"

#include "analysis/compare.h"
#include "io/scratch.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { EXIT_REGRESSION = 3 };

static void tell(const char *kind, const char *message)
{
	g_autofree char *escaped = span_escape_unprintable(span_of(message));
	fprintf(stderr, "opreport-like: %s%s\n", kind, escaped ?: message);
}

static void tell_notices(GPtrArray *notices)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = 0; i < notices->len; i++) {
		if (g_hash_table_add(told, notices->pdata[i]))
			tell("", notices->pdata[i]);
	}
	g_ptr_array_set_size(notices, 0);
}

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static View *analyse(Request *request, Profile *profile, GError **error)
{
	g_autoptr(Progress) progress =
		is_capable_terminal(STDERR_FILENO) ? progress_new(stderr) : NULL;
	struct import_options options = request->import;
	options.progress = progress;
	for (enum side side = 0; side < SIDES && request->specs[side]; side++) {
		if (!import_side(profile, side, request->specs[side], &options, request->notices,
				 error))
			return NULL;
	}
	progress_set(progress, "adding up", 1, 1);
	if (!import_finish(profile, &options, request->notices, error))
		return NULL;
	View *view = view_new(profile, &request->query, request->notices, error);
	if (view && request->format->traits & FIRST_CLASS_ONLY && view->table->class_count > 1)
		g_ptr_array_add(request->notices,
				g_strdup_printf("note: --format=%s holds the first of %u classes, "
						"of %s; choose another with event:, tid: or cpu:",
						request->format->name, view->table->class_count,
						table_event(view->table, 0)->name));
	return view;
}

static int judge(const Request *request, const Table *table)
{
	double growth;
	row_id worst = isnan(request->fail_above)
			       ? NO_ID
			       : worst_regression(table, request->fail_above, &growth);
	if (worst == NO_ID)
		return EXIT_SUCCESS;
	g_autofree char *message =
		g_strdup_printf("%s grew by %.2f points, more than --fail-above=%g allows",
				table_symbol(table, worst)->shown, growth, request->fail_above);
	tell("", message);
	return EXIT_REGRESSION;
}

static int report(Request *request, GError **error)
{
	g_auto(Destination) destination = { 0 };
	if (!destination_open(&destination, request, error))
		return EXIT_FAILURE;
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(View) view = analyse(request, profile, error);
	tell_notices(request->notices);
	if (!view)
		return EXIT_FAILURE;
	const char *no_colour = g_getenv("NO_COLOR");
	request->style.colour =
		is_capable_terminal(destination.out->fd) && !(no_colour && *no_colour);
	request->format->write(destination.out, view, &request->style);
	return destination_finish(&destination, error) ? judge(request, view->table) : EXIT_FAILURE;
}

int main(int argc, const char **argv)
{
	// Names in tar and zip files are UTF-8; numbers stay those of the C locale.
	setlocale(LC_CTYPE, "C.UTF-8");
	// Both become failed writes, which leave nothing behind.
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	scratch_watch_signals();

	g_auto(Request) request = { 0 };
	g_autoptr(GError) error = NULL;
	bool answered = false;
	int status = EXIT_FAILURE;
	if (request_parse(&request, argc, argv, &answered, &error))
		status = answered ? EXIT_SUCCESS : report(&request, &error);
	if (answered && fflush(stdout) && errno != EPIPE) {
		(void)fail(&error, "cannot write: %s", g_strerror(errno));
		status = EXIT_FAILURE;
	}
	if (error)
		tell("error: ", error->message);
	scratch_remove_all();
	return status;
}
