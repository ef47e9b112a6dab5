// The archive command and the oparchive link.
#include "../commands.h"
#include "../terminal.h"
#include "base/notices.h"
#include "import/contents.h"
#include "io/files.h"
#include "io/scratch.h"
#include "telling.h"

static const struct option_row own_options[] = {
	{ "output-directory", 'o', "PLACE",
	  .help = "a directory, or a .tar, .tar.gz, .tar.xz or .tar.zst" },
	{ "list-files", 'l', NULL, .help = "list the files that are needed, and write nothing" },
	{ "raw", 0, NULL,
	  .help = "store a recording as it is, with its stack copies and command line" },
	{ "exclude-dependent", 'x', NULL, .help = "leave out a session's libraries and kernel" },
	{ 0 },
};

static const struct option_row source_file_options[] = {
	{ "with-sources", 0, NULL, .help = "add the source files of the functions in the profile" },
	{ "search-dirs", 0, "DIRS", .help = "look for source files here", .needs = "with-sources" },
	{ "base-dirs", 0, "DIRS", .help = "cut these from the front of their names first",
	  .needs = "search-dirs" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "What to write:", own_options },
	{ "Source files:", source_file_options },
	{ "Finding samples and names:", source_options },
	{ "Other:", common_options },
	{ 0 },
};

static const char epilogue[] =
	"\nExamples:\n"
	"  opreport-like archive -o bug.tar.zst perf.data    one file to attach to a bug\n"
	"  opreport-like -c bug.tar.zst                      its call graph, on any machine\n"
	"  opreport-like archive -l perf.data                what would go in\n"
	"\nSee opreport-like-archive(1) for the rest.\n";

const struct usage archive_usage = { "oparchive", TAKES_INPUTS, groups, .epilogue = epilogue };

// The first two messages are oparchive's.
static bool check_destination(Pack *pack, bool as_oparchive, GError **error)
{
	if (!pack->path)
		return fail(error, "%s",
			    as_oparchive ? "Requires --output-directory option."
					 : "say where to write, such as -o bug.tar.zst");
	g_autofree char *real = path_resolve("", pack->path);
	if (!g_strcmp0(real, "/"))
		return fail(error, "Invalid --output-directory: /");
	// Scripts renew their baseline in place.
	if (as_oparchive && is_own_archive_directory(pack->path))
		pack->renewed = archived_sessions;
	else if (is_archive_directory(pack->path))
		return fail(error,
			    "%s holds an archive already; remove it first, or choose another name",
			    pack->path);
	if (!as_oparchive && !strcmp(pack->path, "-"))
		return fail(error, "-o -: an archive cannot go to standard output; name a file");
	return (as_oparchive || pack_choose_format(pack, error)) && pack_check_path(pack, error);
}

static bool check_options(const Task *task, Pack *pack, GError **error)
{
	const Options *options = task->options;
	if (task->query.comparison != COMPARE_NONE)
		return fail(error,
			    "differential profiles not allowed; archive each side by itself");
	if (option_given(options, "unnamed"))
		return fail(error, "--unnamed changes no archive; give it when you read one");
	return option_given(options, "list-files") ||
	       check_destination(pack, options->through_link, error);
}

// An input is read once to learn what it needs, and again to be copied.
static bool save_pipes(GPtrArray *inputs, GError **error)
{
	for (unsigned i = 0; i < inputs->len; i++) {
		const char *path = inputs->pdata[i];
		if (strcmp(path, "-") != 0 && (is_regular_file(path) || is_directory(path)))
			continue;
		char *copy = scratch_save_input(path, error);
		if (!copy)
			return false;
		g_free(inputs->pdata[i]);
		inputs->pdata[i] = copy;
	}
	return true;
}

// The import is asked for all that any view could need, so that it opens every such file.
static bool gather(Task *task, Contents *contents, Progress *progress, GError **error)
{
	struct import_options *import = &task->import;
	import->needs = (struct needs){ .symbols = true,
					.calls = true,
					.addresses = true,
					.addresses_for_lines = true,
					.lines = true,
					.inlines = true,
					.branches = true };
	import->merges_unit_masks = true;
	import->demangling = DEMANGLE_NONE;
	import->as_companion = task->options->through_link;
	import->contents = contents;
	Spec *spec = task->specs[SIDE_MAIN];
	if (!save_pipes(spec->values[TAG_INPUT], error) ||
	    !save_pipes(spec->values[TAG_ARCHIVE], error) || !task_read(task, progress, error))
		return false;
	if (option_given(task->options, "with-sources"))
		contents_add_sources(contents, task->profile, &task->places, task->notices);
	return true;
}

static bool archive(Task *task, Pack *pack, GError **error)
{
	bool as_oparchive = task->options->through_link;
	bool lists = option_given(task->options, "list-files");
	g_autoptr(Progress) progress = pack->progress = terminal_progress();
	g_autoptr(Contents) contents = contents_new(option_given(task->options, "raw"), lists);
	if (!gather(task, contents, progress, error))
		return false;
	g_autoptr(GPtrArray) items = contents_finish(contents);
	pack->jobs = task->import.jobs;
	pack->is_private = contents_are_private(contents);
	if (!contents_session_dir(contents))
		pack->renewed = NULL;
	if (!lists && !pack_write(pack, items, error))
		return false;
	g_clear_pointer(&progress, progress_free);
	if (as_oparchive)
		tell_of_moved_session(contents_session_dir(contents));
	if (lists)
		list_origins(items);
	else if (!as_oparchive)
		note_what_was_packed(pack, items, task->notices);
	note_secrets(contents_secrets(contents, task->profile), task->notices);
	return true;
}

int run_archive(Task *task, GError **error)
{
	Pack pack = { .path = option_value(task->options, "output-directory") };
	bool done = task_parse(task, error) && check_options(task, &pack, error) &&
		    archive(task, &pack, error);
	tell_notices(task->notices);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
