// The opgprof link: --format=gmon with opgprof's options and defaults.
#include "../commands.h"
#include "../destination.h"
#include "output/format.h"

static const struct option_row own_options[] = {
	{ "output-filename", 'o', "FILE", .help = "write here, and not to gmon.out" },
	{ "threshold", 't', "PERCENT",
	  .help = "leave out the samples of symbols below this share" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Output:", own_options },
	{ "Finding samples and names:", source_options },
	{ "Other:", common_options },
	{ 0 },
};

const struct usage opgprof_usage = { "opgprof", TAKES_INPUTS, groups,
				     .epilogue =
					     "\nExample:\n  opgprof ./app && gprof ./app\n\nSee "
					     "opreport-like-links(1) for the rest.\n" };

static bool convert(Task *task, const char *output, GError **error)
{
	g_auto(Destination) destination = { 0 };
	g_autoptr(Progress) progress = terminal_progress();
	if (task->query.comparison != COMPARE_NONE)
		return fail(error, "{ } { } compares reports; gmon.out holds one profile");
	if (!destination_open(&destination, output, error) || !task_read(task, progress, error))
		return false;
	const View *view = task->view = view_new(task->profile, &task->query, task->notices, error);
	if (!view)
		return false;
	if (view->scope->classes->count > 1)
		return fail(
			error,
			"gmon.out holds one event, but there are %u; choose one, such as event:%s",
			view->scope->classes->count,
			scope_side(view->scope, 0, SIDE_MAIN)->event.name);
	if (!gmon_format.check(view, error))
		return false;
	gmon_format.warn(view, NULL, task->notices);
	gmon_format.write(destination.out, view, NULL);
	return destination_finish(&destination, error);
}

int run_opgprof(Task *task, GError **error)
{
	if (!task_parse(task, error))
		return EXIT_FAILURE;
	task->query.keys = (struct row_keys){ GRAIN_SYMBOL, BY_APPLICATION };
	query_add_parts(&task->query, gmon_format.parts);
	const Spec *spec = task->specs[SIDE_MAIN];
	task->query.names_no_image = !spec_has(spec, TAG_IMAGE) && !spec_has(spec, TAG_LIB_IMAGE) &&
				     !spec_has(spec, TAG_BARE_IMAGE);
	task->import.sessions_first = true;
	task->import.merges_unit_masks = true;
	task->import.needs = needs_of(&task->query, 0);
	bool done =
		convert(task, option_value(task->options, "output-filename") ?: "gmon.out", error);
	tell_notices(task->notices);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
