// A report from end to end: import, analysis, output; then messages and the exit status.
#include "../commands.h"
#include "../destination.h"
#include "../terminal.h"
#include "base/notices.h"
#include "base/pages.h"
#include "pitfalls.h"
#include "request.h"

#include <math.h>

enum { EXIT_REGRESSION = 3, MOST_REGRESSIONS_TOLD = 5 };

typedef struct {
	Profile *profile;
	char *archive_root;
	View *view;
	Table *asked; // with the rows that the user asked for, if the format has others; else NULL
	GArray *regressions; // NULL without --fail-above
} Findings;

static void findings_clear(Findings *findings)
{
	g_clear_pointer(&findings->regressions, g_array_unref);
	g_clear_pointer(&findings->asked, table_free);
	g_clear_pointer(&findings->view, view_free);
	g_clear_pointer(&findings->profile, profile_free);
	g_free(findings->archive_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

static void tell_if_inseparable(const Request *request, const Profile *profile)
{
	unsigned lacking = request->query.separated & ~request->query.merged;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		unsigned keys = labels_keys(profile_context(profile, id)->labels);
		lacking &= ~keys & ~(keys & (BY_PROCESS | BY_THREAD) ? BY_PROCESS | BY_THREAD : 0);
	}
	if (lacking)
		add_notice(request->notices,
			   WARNING "--separate: the input does not say which %s a sample is of, so "
				   "all are added up",
			   lacking & BY_CPU ? "CPU" : "thread or process");
}

// Without calls, symbol tables are a large part of all memory. Several runs keep their binaries,
// which tell which of their images are the same.
static void close_binaries_if_done(const Request *request, Profile *profile, BinaryCache *binaries)
{
	if (!request->format->reads_no_images || request->sources.import.needs.calls ||
	    profile->runs->len > 1)
		return;
	for (image_id id = 0; id < profile->images->count; id++)
		profile_image(profile, id)->binary = NULL;
	binary_cache_empty(binaries);
	pages_give_back_freed();
}

static const Table *judged_table(const Findings *findings)
{
	return findings->asked ?: findings->view->table;
}

static bool run_gate(const Request *request, Findings *findings, GError **error)
{
	const struct query *query = &request->query;
	const View *view = findings->view;
	struct row_keys shown = view->table->rows->keys;
	if ((shown.grain != query->asked_keys.grain || shown.owner != query->asked_keys.owner) &&
	    !(findings->asked = table_new(view->scope, query->asked_keys, query->children, error)))
		return false;
	findings->regressions = find_regressions(judged_table(findings), request->fail_above,
						 request->notices, error);
	return findings->regressions != NULL;
}

static bool analyse(Request *request, BinaryCache *binaries, Findings *findings, GError **error)
{
	const struct format *format = request->format;
	g_autoptr(Progress) progress = terminal_progress();
	request->sources.import.archive_root = &findings->archive_root;
	findings->profile =
		sources_read(&request->sources, binaries, progress, request->notices, error);
	if (!findings->profile)
		return false;
	close_binaries_if_done(request, findings->profile, binaries);
	request->style.places.root = findings->archive_root ?: request->sources.import.root;
	if (option_given(request->options, "tree-order") && !request->query.tree &&
	    !findings->profile->pasted)
		return fail(error, "--tree-order is meaningless without --tree");
	tell_if_inseparable(request, findings->profile);
	const View *view = findings->view =
		view_new(findings->profile, &request->query, request->notices, error);
	if (!view || (format->check && !format->check(view, error)))
		return false;
	warn_of_pitfalls(&request->sources, view->scope, request->notices);
	if (format->warn)
		format->warn(view, &request->style, request->notices);
	if (format->parts & PART_ONE_CLASS && format != &overview_format &&
	    view->scope->classes->count > 1)
		add_notice(request->notices,
			   NOTE "--format=%s holds the first of %u classes, of %s; choose another "
				"with event:, tid: or cpu:",
			   format->name, view->scope->classes->count,
			   scope_side(view->scope, 0, SIDE_MAIN)->event.name);
	return isnan(request->fail_above) || run_gate(request, findings, error);
}

static int judge(const Request *request, const Findings *findings)
{
	const GArray *regressions = findings->regressions;
	if (!regressions || !regressions->len)
		return EXIT_SUCCESS;
	g_autofree char *verdict =
		g_strdup_printf("more growth than --fail-above=%g allows:", request->fail_above);
	tell("", verdict);
	for (unsigned i = 0; i < MIN(regressions->len, MOST_REGRESSIONS_TOLD); i++) {
		g_autofree char *line = describe_regression(
			judged_table(findings), &g_array_index(regressions, struct regression, i));
		tell("  ", line);
	}
	if (regressions->len > MOST_REGRESSIONS_TOLD) {
		g_autofree char *more =
			g_strdup_printf("and %u more", regressions->len - MOST_REGRESSIONS_TOLD);
		tell("  ", more);
	}
	return EXIT_REGRESSION;
}

static bool print(Request *request, const View *view, Destination *destination, GError **error)
{
	Pager pager = { 0 };
	request->style.colour = wants_colour(destination->out->fd);
	if (request->pages)
		pager_attach(&pager, destination->out);
	request->format->write(destination->out, view, &request->style);
	bool written = destination_finish(destination, error);
	return pager_finish(&pager, written ? error : NULL) && written;
}

int run_report(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	g_auto(Request) request = { 0 };
	if (!request_parse(&request, argc, argv, error))
		return EXIT_FAILURE;
	if (request.options->answered)
		return EXIT_SUCCESS;
	g_auto(Destination) destination = { 0 };
	g_auto(Findings) findings = { 0 };
	bool ready = destination_open(&destination, request.output, error) &&
		     analyse(&request, binaries, &findings, error);
	// A pager would hide what was said before it.
	if (!ready || !request.pages)
		tell_notices(request.notices);
	if (!ready)
		return EXIT_FAILURE;
	bool printed = print(&request, findings.view, &destination, error);
	if (request.pages)
		tell_notices(request.notices);
	return printed ? judge(&request, &findings) : EXIT_FAILURE;
}
