// The archive command and the oparchive link.
#include "../commands.h"
#include "../sources.h"
#include "../terminal.h"
#include "../values.h"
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

typedef struct {
	Options *options;
	Sources sources;
	Pack pack;
	char *archive_root; // of an input that is an archive itself
	bool as_oparchive, lists;
} Request;

static void request_clear(Request *request)
{
	g_clear_pointer(&request->options, options_free);
	sources_clear(&request->sources);
	g_free(request->archive_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

// The first two messages are oparchive's.
static bool check_destination(Request *request, GError **error)
{
	Pack *pack = &request->pack;
	if (!pack->path)
		return fail(error, "%s",
			    request->as_oparchive ? "Requires --output-directory option."
						  : "say where to write, such as -o bug.tar.zst");
	g_autofree char *real = path_resolve("", pack->path);
	if (!g_strcmp0(real, "/"))
		return fail(error, "Invalid --output-directory: /");
	if (is_archive_directory(pack->path))
		return fail(error,
			    "%s holds an archive already; remove it first, or choose another name",
			    pack->path);
	if (!request->as_oparchive && !strcmp(pack->path, "-"))
		return fail(error, "-o -: an archive cannot go to standard output; name a file");
	return (request->as_oparchive || pack_choose_format(pack, error)) &&
	       pack_check_path(pack, error);
}

static bool check_options(Request *request, GError **error)
{
	const Options *options = request->options;
	if (request->sources.comparison != COMPARE_NONE)
		return fail(error,
			    "differential profiles not allowed; archive each side by itself");
	if (option_given(options, "unnamed"))
		return fail(error, "--unnamed changes no archive; give it when you read one");
	return request->lists || check_destination(request, error);
}

// An input is read once to learn what it needs, and again to be copied.
static bool save_pipes(GPtrArray *inputs, GError **error)
{
	for (unsigned i = 0; i < inputs->len; i++) {
		const char *path = inputs->pdata[i];
		bool is_standard_input = !strcmp(path, "-");
		if (!is_standard_input && (is_regular_file(path) || is_directory(path)))
			continue;
		char *copy = is_standard_input ? scratch_save_standard_input(error)
					       : scratch_save_pipe(path, error);
		if (!copy)
			return false;
		g_free(inputs->pdata[i]);
		inputs->pdata[i] = copy;
	}
	return true;
}

// The import is asked for all that any view could need, so that it opens every such file.
static Profile *gather(Request *request, Contents *contents, BinaryCache *binaries,
		       GPtrArray *notices, GError **error)
{
	struct import_options *import = &request->sources.import;
	import->needs = (struct needs){ .symbols = true,
					.calls = true,
					.addresses = true,
					.lines = true,
					.inlines = true,
					.branches = true };
	import->merges_unit_masks = true;
	import->demangling = DEMANGLE_NONE;
	import->as_companion = request->as_oparchive;
	import->contents = contents;
	import->archive_root = &request->archive_root;
	Spec *spec = request->sources.specs[SIDE_MAIN];
	if (!save_pipes(spec->values[TAG_INPUT], error) ||
	    !save_pipes(spec->values[TAG_ARCHIVE], error))
		return NULL;
	Profile *profile =
		sources_read(&request->sources, binaries, request->pack.progress, notices, error);
	if (profile && option_given(request->options, "with-sources")) {
		g_autoptr(GPtrArray) search_dirs = option_items(request->options, "search-dirs");
		g_autoptr(GPtrArray) base_dirs = option_items(request->options, "base-dirs");
		struct source_places places = { search_dirs, base_dirs,
						request->archive_root ?: import->root };
		contents_add_sources(contents, profile, &places, notices);
	}
	return profile;
}

static bool archive(Request *request, BinaryCache *binaries, GPtrArray *notices, GError **error)
{
	g_autoptr(Progress) progress = request->pack.progress = terminal_progress();
	g_autoptr(Contents) contents =
		contents_new(option_given(request->options, "raw"), request->lists);
	g_autoptr(Profile) profile = gather(request, contents, binaries, notices, error);
	if (!profile)
		return false;
	g_autoptr(GPtrArray) items = contents_finish(contents);
	request->pack.is_private = contents_are_private(contents);
	if (!request->lists && !pack_write(&request->pack, items, error))
		return false;
	g_clear_pointer(&progress, progress_free);
	if (request->as_oparchive)
		tell_of_moved_session(contents_session_dir(contents));
	if (request->lists)
		list_origins(items);
	else if (!request->as_oparchive)
		note_what_was_packed(&request->pack, items, notices);
	note_secrets(contents_secrets(contents, profile), notices);
	return true;
}

int run_archive(int argc, const char **argv, BinaryCache *binaries, GError **error)
{
	g_auto(Request) request = { .as_oparchive = is_called(argv, "oparchive") };
	struct usage usage = { "[OPTION...] [INPUT | PROFILE-SPEC]...", groups, epilogue,
			       request.as_oparchive ? VERSION_OF_LINK("oparchive") : OWN_VERSION };
	request.options = options_parse(&usage, argc, argv, error);
	if (!request.options || request.options->answered)
		return request.options ? EXIT_SUCCESS : EXIT_FAILURE;
	request.pack.path = option_value(request.options, "output-directory");
	request.lists = option_given(request.options, "list-files");
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	bool done = sources_parse(&request.sources, request.options, error) &&
		    check_options(&request, error) && archive(&request, binaries, notices, error);
	tell_notices(notices);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
