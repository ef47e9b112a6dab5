#include "sources.h"

#include "base/limits.h"
#include "io/used_files.h"
#include "specs.h"

enum { MOST_DEFAULT_JOBS = 8 };

// The choices of --merge besides the keys of labels.
enum { UNIT_MASKS = 1 << 16, LIBRARIES = 1 << 17, EVERYTHING = 1 << 18 };

const struct choice merges[] = {
	{ "cpu", .value = BY_CPU },
	{ "tid", .value = BY_THREAD },
	{ "tgid", .value = BY_PROCESS | BY_THREAD },
	{ "unitmask", .value = UNIT_MASKS },
	{ "lib", .value = LIBRARIES },
	{ "library", .value = LIBRARIES },
	{ "all", .value = EVERYTHING | LIBRARIES | UNIT_MASKS | BY_IDS },
	{ 0 },
};
const struct choice separations[] = { { "tid", .value = BY_PROCESS | BY_THREAD },
				      { "tgid", .value = BY_PROCESS },
				      { "cpu", .value = BY_CPU },
				      { 0 } };
// Names are shortened only for display, so that overloads are still told apart.
const struct choice demanglings[] = {
	{ "normal", .value = DEMANGLE_NORMAL },
	{ "none", .value = DEMANGLE_NONE },
	{ "smart", .value = DEMANGLE_SMART },
	{ "short", .value = DEMANGLE_NORMAL },
	{ 0 },
};
static const struct choice unnamed[] = { { "functions", .value = UNNAMED_FUNCTIONS },
					 { "image", .value = UNNAMED_IMAGE },
					 { 0 } };

const struct option_row source_options[] = {
	{ "session-dir", 0, "DIR", .help = "OProfile's session directory" },
	{ "image-path", 'p', "PATHS",
	  .help = "images and debug files, or directories or tars of them" },
	{ "root", 'R', "DIR", .help = "take all images from this tree" },
	{ "kallsyms", 0, "FILE", .help = "the recorded kernel's symbols" },
	{ "vmlinux", 0, "FILE", .help = "the recorded kernel's image" },
	{ "debuginfod", 0, NULL, .help = "download from $DEBUGINFOD_URLS" },
	{ "unnamed", 0, "ROWS",
	  .help = "code without symbols: a row for its functions, or its image",
	  .choices = unnamed },
	{ 0 },
};

static bool parse_merges(Sources *sources, const Options *options, GError **error)
{
	unsigned merged = option_choice(options, "merge");
	sources->separated = option_choice(options, "separate");
	sources->merged = merged & BY_IDS;
	sources->import.merges_unit_masks = merged & UNIT_MASKS;
	sources->merges_libraries = merged & LIBRARIES;
	return !option_given(options, "exclude-dependent") ||
	       (merged & (LIBRARIES | EVERYTHING)) != LIBRARIES ||
	       fail(error, "--merge=lib is meaningless with --exclude-dependent");
}

static bool parse_jobs(const Options *options, unsigned *jobs, GError **error)
{
	const char *value = option_value(options, "jobs");
	uint64_t number = MIN(g_get_num_processors(), MOST_DEFAULT_JOBS);
	if (value && (!span_to_number(span_of(value), 10, &number) || !number || number > MAX_JOBS))
		return fail(error, "--jobs: expected a number from 1 to %d", MAX_JOBS);
	*jobs = (unsigned)number;
	return true;
}

static bool parse_file(const Options *options, const char *name, const char **path, GError **error)
{
	*path = option_value(options, name);
	if (!*path)
		return true;
	struct stat status;
	if (stat(*path, &status) || !S_ISREG(status.st_mode))
		return fail(error, "--%s: %s is not a file", name, *path);
	used_files_add(&status); // It is an input even if the view has no need to read it.
	return true;
}

bool sources_parse(Sources *sources, const Options *options, GError **error)
{
	struct import_options *import = &sources->import;
	import->session_dir = option_value(options, "session-dir");
	import->root = option_value(options, "root");
	import->image_paths = sources->image_paths = option_items(options, "image-path");
	import->debuginfod = option_given(options, "debuginfod");
	import->demangling = option_given(options, "demangle") ? option_choice(options, "demangle")
							       : DEMANGLE_NORMAL;
	import->unnamed = option_choice(options, "unnamed");
	import->paste_order = option_choice(options, "tree-order");
	import->verbose = option_choice(options, "verbose");
	import->lists_sample_files = option_choice(options, "verbose") == TELLS_SAMPLE_FILES;
	import->off_cpu = option_given(options, "off-cpu");
	return parse_jobs(options, &import->jobs, error) &&
	       parse_file(options, "kallsyms", &import->kallsyms, error) &&
	       parse_file(options, "vmlinux", &import->vmlinux, error) &&
	       parse_merges(sources, options, error) &&
	       parse_specs(options, sources->specs, &sources->comparison, error);
}

void sources_put_into(const Sources *sources, struct query *query)
{
	query->specs[SIDE_MAIN] = sources->specs[SIDE_MAIN];
	query->specs[SIDE_BASELINE] = sources->specs[SIDE_BASELINE];
	query->comparison = sources->comparison;
	query->separated = sources->separated;
	query->merged = sources->merged;
	query->merge_libraries = sources->merges_libraries;
	query->jobs = sources->import.jobs;
}

void need_labels(struct needs *needs, const struct query *query)
{
	needs->keys = query_row_keys(query) | query_class_keys(query, false);
	needs->column_keys = query_class_keys(query, true);
	// A thread's column or row can do without its process.
	unsigned asked = query->separated | (query->keys.owner & BY_IDS);
	needs->required_keys = asked & BY_THREAD ? asked & ~BY_PROCESS : asked;
}

struct needs needs_of(const struct query *query, features asked)
{
	enum grain grain = query->keys.grain;
	bool by_line = grain == GRAIN_LINE || grain == GRAIN_FILE || query->call_sites ||
		       query->parts & PART_PAGE_DATA;
	bool calls = query_shows_calls(query) || asked & GATE;
	bool names_code =
		query->view != VIEW_SUMMARY && grain != GRAIN_IMAGE && grain != GRAIN_NONE;
	struct needs needs = {
		.symbols = names_code || calls || asked & CHOSEN_SYMBOLS,
		.calls = calls,
		.addresses = query->details || query->view == VIEW_BASIC_BLOCKS || by_line,
		.lines = asked & LINES || by_line,
		.inlines = query->inlines,
		.branches = query_shows_branches(query),
	};
	need_labels(&needs, query);
	return needs;
}

void sources_clear(Sources *sources)
{
	for (enum side side = 0; side < SIDES; side++)
		g_clear_pointer(&sources->specs[side], spec_free);
	g_clear_pointer(&sources->image_paths, g_ptr_array_unref);
}

Profile *sources_read(const Sources *sources, BinaryCache *binaries, Progress *progress,
		      GPtrArray *notices, GError **error)
{
	struct import_options options = sources->import;
	options.binaries = binaries;
	options.progress = progress;
	g_autoptr(Concerns) concerns = concerns_new(notices);
	options.concerns = concerns;
	g_autoptr(Profile) profile = profile_new();
	profile->keeps_runs_apart = sources->comparison == COMPARE_BASELINE;
	for (enum side side = 0; side < SIDES && sources->specs[side]; side++) {
		if (!import_side(profile, side, sources->specs[side], &options, notices, error))
			return NULL;
	}
	progress_set(progress, "adding up", 0, 0);
	return import_finish(profile, &options, notices, error) ? g_steal_pointer(&profile) : NULL;
}
