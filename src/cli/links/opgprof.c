// The opgprof link: --format=gmon with opgprof's options and defaults.
#include "../commands.h"
#include "../destination.h"
#include "../sources.h"
#include "../terminal.h"
#include "../values.h"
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

static const struct usage usage = {
	"[OPTION...] [INPUT | PROFILE-SPEC]...", groups,
	"\nExample:\n  opgprof ./app && gprof ./app\n\nSee opreport-like-links(1) for the rest.\n",
	VERSION_OF_LINK("opgprof")
};

static bool convert(const Sources *sources, const struct query *query, Destination *destination,
		    BinaryCache *binaries, GPtrArray *notices, GError **error)
{
	g_autoptr(Progress) progress = terminal_progress();
	g_autoptr(Profile) profile = sources_read(sources, binaries, progress, notices, error);
	g_autoptr(View) view = profile ? view_new(profile, query, notices, error) : NULL;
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
	gmon_format.write(destination->out, view, NULL);
	return destination_finish(destination, error);
}

int run_opgprof(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	g_autoptr(Options) options = options_parse(&usage, argc, argv, error);
	if (!options || options->answered)
		return options ? EXIT_SUCCESS : EXIT_FAILURE;
	g_auto(Sources) sources = { 0 };
	struct query query = { .keys = { GRAIN_SYMBOL, BY_APPLICATION } };
	if (!sources_parse(&sources, options, error) ||
	    !option_percent(options, "threshold", 100, &query.threshold, error))
		return EXIT_FAILURE;
	sources_put_into(&sources, &query);
	query_add_parts(&query, gmon_format.parts);
	sources.import.sessions_first = true;
	sources.import.merges_unit_masks = true;
	sources.import.needs = needs_of(&query, 0);

	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_auto(Destination) destination = { 0 };
	bool done =
		(sources.comparison == COMPARE_NONE ||
		 fail(error, "{ } { } compares reports; gmon.out holds one profile")) &&
		destination_open(&destination,
				 option_value(options, "output-filename") ?: "gmon.out", error) &&
		convert(&sources, &query, &destination, binaries, notices, error);
	tell_notices(notices);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
