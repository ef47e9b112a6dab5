// A report from end to end: import, analysis, output; then messages and the exit status.
#include "../commands.h"
#include "../destination.h"
#include "base/notices.h"
#include "base/pages.h"
#include "pitfalls.h"
#include "request.h"

#include <math.h>

enum { EXIT_REGRESSION = 3, MOST_REGRESSIONS_TOLD = 5 };

typedef struct {
	const Table *table;  // with the rows that the user asked for
	Table *own_table;    // the same, if the format has other rows; else NULL
	GArray *regressions; // NULL without --fail-above
} Gate;

static void gate_clear(Gate *gate)
{
	g_clear_pointer(&gate->regressions, g_array_unref);
	g_clear_pointer(&gate->own_table, table_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)

static void tell_if_inseparable(const Task *task)
{
	const Profile *profile = task->profile;
	unsigned lacking = task->query.separated & ~task->query.merged;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		unsigned keys = labels_keys(profile_context(profile, id)->labels);
		lacking &= ~keys & ~(keys & (BY_PROCESS | BY_THREAD) ? BY_PROCESS | BY_THREAD : 0);
	}
	if (lacking)
		add_notice(task->notices,
			   WARNING "--separate: the input does not say which %s a sample is of, so "
				   "all are added up",
			   lacking & BY_CPU ? "CPU" : "thread or process");
}

// Without calls, symbol tables are a large part of all memory. Several runs keep their binaries,
// which tell which of their images are the same.
static void close_binaries_if_done(const Task *task, const struct format *format)
{
	Profile *profile = task->profile;
	if (!format->reads_no_images || task->import.needs.calls || profile->runs->len > 1)
		return;
	for (image_id id = 0; id < profile->images->count; id++)
		profile_image(profile, id)->binary = NULL;
	binary_cache_empty(task->import.binaries);
	pages_give_back_freed();
}

static bool run_gate(const Task *task, double limit, Gate *gate, GError **error)
{
	const struct query *query = &task->query;
	gate->table = task->view->table;
	struct row_keys shown = gate->table->rows->keys;
	if (shown.grain != query->asked_keys.grain || shown.owner != query->asked_keys.owner)
		gate->table = gate->own_table =
			table_new(task->view->scope, query->asked_keys, query->children, error);
	return gate->table &&
	       (gate->regressions = find_regressions(gate->table, limit, task->notices, error));
}

static bool analyse(Task *task, Request *request, Gate *gate, GError **error)
{
	const struct format *format = request->format;
	g_autoptr(Progress) progress = terminal_progress();
	if (!task_read(task, progress, error))
		return false;
	close_binaries_if_done(task, format);
	request->style.places = task->places;
	if (option_given(task->options, "tree-order") && !task->query.tree &&
	    !task->profile->pasted)
		return fail(error, "--tree-order is meaningless without --tree");
	tell_if_inseparable(task);
	const View *view = task->view = view_new(task->profile, &task->query, task->notices, error);
	if (!view || (format->check && !format->check(view, error)))
		return false;
	warn_of_pitfalls(view->scope, task->notices);
	if (format->warn)
		format->warn(view, &request->style, task->notices);
	if (format->parts & PART_ONE_CLASS && format != &overview_format &&
	    view->scope->classes->count > 1)
		add_notice(task->notices,
			   NOTE "--format=%s holds the first of %u classes, of %s; choose another "
				"with event:, tid: or cpu:",
			   format->name, view->scope->classes->count,
			   scope_side(view->scope, 0, SIDE_MAIN)->event.name);
	return isnan(request->fail_above) || run_gate(task, request->fail_above, gate, error);
}

static int judge(const Request *request, const Gate *gate)
{
	const GArray *regressions = gate->regressions;
	if (!regressions || !regressions->len)
		return EXIT_SUCCESS;
	g_autofree char *verdict =
		g_strdup_printf("more growth than --fail-above=%g allows:", request->fail_above);
	tell("", verdict);
	for (unsigned i = 0; i < MIN(regressions->len, MOST_REGRESSIONS_TOLD); i++) {
		g_autofree char *line = describe_regression(
			gate->table, &g_array_index(regressions, struct regression, i));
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
	request->style.colour = wants_colour(destination->out->fd);
	if (request->pages)
		pager_attach(&destination->pager, destination->out);
	request->format->write(destination->out, view, &request->style);
	return destination_finish(destination, error);
}

int run_report(Task *task, GError **error)
{
	Request request = { 0 };
	g_auto(Destination) destination = { 0 };
	g_auto(Gate) gate = { 0 };
	bool ready = request_parse(&request, task, error) &&
		     destination_open(&destination, request.output, error) &&
		     analyse(task, &request, &gate, error);
	// A pager would hide what was said before it.
	if (!ready || !request.pages)
		tell_notices(task->notices);
	if (!ready)
		return EXIT_FAILURE;
	bool printed = print(&request, task->view, &destination, error);
	if (request.pages)
		tell_notices(task->notices);
	return printed ? judge(&request, &gate) : EXIT_FAILURE;
}
