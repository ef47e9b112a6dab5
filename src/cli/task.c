#include "task.h"

#include "base/limits.h"
#include "habits.h"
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

Task *task_new(const struct usage *usage, const char **words, BinaryCache *binaries, GError **error)
{
	Options *options = options_parse(usage, words, error);
	if (!options)
		return NULL;
	take_inputs_as_perf(options);
	Task *task = g_new0(Task, 1);
	task->options = options;
	task->notices = options_new_list(options, g_free);
	task->import.binaries = binaries;
	return task;
}

void task_free(Task *task)
{
	g_clear_pointer(&task->view, view_free);
	g_clear_pointer(&task->profile, profile_free);
	for (enum side side = 0; side < SIDES; side++)
		g_clear_pointer(&task->specs[side], spec_free);
	g_free(task->archive_root);
	options_free(task->options);
	g_free(task);
}

static bool parse_merges(Task *task, const Options *options, GError **error)
{
	unsigned merged = option_choice(options, "merge");
	task->query.separated = option_choice(options, "separate");
	task->query.merged = merged & BY_IDS;
	task->import.merges_unit_masks = merged & UNIT_MASKS;
	task->query.merge_libraries = merged & LIBRARIES;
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

static bool parse_import(struct import_options *import, const Options *options, GError **error)
{
	import->session_dir = option_value(options, "session-dir");
	import->root = option_value(options, "root");
	import->image_paths = option_items(options, "image-path");
	import->debuginfod = option_given(options, "debuginfod");
	import->demangling = option_given(options, "demangle") ? option_choice(options, "demangle")
							       : DEMANGLE_NORMAL;
	import->unnamed = option_choice(options, "unnamed");
	import->paste_order = option_choice(options, "tree-order");
	import->verbose = option_choice(options, "verbose");
	import->lists_sample_files = option_choice(options, "verbose") == TELLS_SAMPLE_FILES;
	import->off_cpu = option_given(options, "off-cpu");
	import->wall = option_given(options, "wall");
	if (import->wall && import->off_cpu)
		return fail(error, "--wall includes the time of --off-cpu; give one of them");
	return parse_jobs(options, &import->jobs, error) &&
	       parse_file(options, "kallsyms", &import->kallsyms, error) &&
	       parse_file(options, "vmlinux", &import->vmlinux, error);
}

// NULL if the option was not given. Sources go by whole paths, so "./src" is resolved.
static const GPtrArray *my_code_globs(const Options *options)
{
	const GPtrArray *values = option_values(options, "my-code");
	GPtrArray *globs = options_new_list(options, g_free);
	for_each_pointer(const char, value, values)
		split_list(value, globs);
	for (unsigned i = 0; i < globs->len; i++) {
		char *glob = globs->pdata[i];
		size_t dots = strspn(glob, "."), last = strlen(glob) - 1;
		if (last && glob[last] == '/')
			glob[last] = '\0';
		if (dots && (!glob[dots] || glob[dots] == '/')) {
			globs->pdata[i] = g_canonicalize_filename(glob, NULL);
			g_free(glob);
		}
	}
	return values->len ? globs : NULL;
}

static bool parse_filters(struct query *query, const Options *options, GError **error)
{
	query->include = option_items(options, "include-symbols");
	query->exclude = option_items(options, "exclude-symbols");
	query->only_names = options->through_link;
	query->focus = option_values(options, "focus");
	query->ignore = option_values(options, "ignore");
	query->hide = option_values(options, "hide");
	query->my_code = my_code_globs(options);
	return option_percent(options, "threshold", 100, &query->threshold, error);
}

bool task_parse(Task *task, GError **error)
{
	const Options *options = task->options;
	struct query *query = &task->query;
	if (!parse_import(&task->import, options, error) || !parse_merges(task, options, error) ||
	    !parse_specs(options, task->specs, &query->comparison, error))
		return false;
	memcpy(query->specs, task->specs, sizeof query->specs);
	query->jobs = task->import.jobs;
	query->short_names = !g_strcmp0(option_value(options, "demangle"), "short");
	return parse_filters(query, options, error);
}

void need_labels(struct needs *needs, const struct query *query)
{
	needs->keys = query_row_keys(query) | query_class_keys(query, 0);
	needs->column_keys = query_class_keys(query, BY_IDS);
	needs->slice = query->slice;
	needs->most_slices = query->parts & PART_PAGE_DATA ? SLICES_OF_PAGE : SLICES_OF_SCREEN;
	// A thread's column or row can do without its process.
	unsigned asked = query->separated | (query->keys.owner & (BY_IDS | BY_TIME));
	needs->required_keys = asked & BY_THREAD ? asked & ~BY_PROCESS : asked;
}

struct needs needs_of(const struct query *query, features asked)
{
	enum grain grain = query->keys.grain;
	// Inlined functions cost as much as lines, so with them the overview gets all it can use.
	bool lists_mine = query->parts & PART_MY_LINES && query->inlines;
	bool by_line = grain == GRAIN_LINE || grain == GRAIN_FILE || query->call_sites ||
		       query->parts & PART_PAGE_DATA || lists_mine;
	bool calls = query_shows_calls(query) || asked & GATE;
	bool names_code =
		query->view != VIEW_SUMMARY && grain != GRAIN_IMAGE && grain != GRAIN_NONE;
	struct needs needs = {
		.symbols =
			names_code || calls || asked & CHOSEN_SYMBOLS || query_lists_slices(query),
		.calls = calls,
		.only_own = query->view != VIEW_CALLGRAPH && !query->ranks_by_children &&
			    !query->tree && !(query->parts & (PART_STACKS | PART_ANY_STACKS)),
		.addresses = query->details || query->view == VIEW_BASIC_BLOCKS || by_line,
		.addresses_for_lines = by_line && !query->details && !query_shows_branches(query),
		.lines = asked & LINES || by_line,
		.inlines = query->inlines,
		.inlining_sites = query->parts & PART_PAGE_DATA,
		.whole_waits = query->parts & PART_PAGE_DATA && !(query->keys.owner & BY_TIME),
		.own_files = lists_mine,
		.cheap_lines = query->parts & PART_MY_LINES,
		.branches = query_shows_branches(query),
	};
	need_labels(&needs, query);
	if (query->parts & PART_TIMELINE && !query->comparison) {
		needs.most_slices = SLICES_OF_SEARCH;
		needs.moments = true;
		needs.keys |= asked & OFF_CPU ? BY_COMMAND | BY_STATE : 0;
	}
	return needs;
}

void need_for_filters(struct needs *needs, const struct query *query)
{
	bool names_files = query_names_files(query);
	needs->own_files |= names_files || query->my_code;
	needs->lines |= needs->own_files;
	if (names_files && query_has_patterns(query))
		need_lines_of_samples(needs);
	needs->other_code = query->my_code != NULL;
	needs->inlines |= needs->other_code;
	// Globs may name any source file, and patterns may name what libraries have inlined.
	needs->only_my_images = query->my_code && !query->my_code->len &&
				!query_has_patterns(query) && !names_files;
}

bool task_read(Task *task, Progress *progress, GError **error)
{
	g_autoptr(Concerns) concerns = concerns_new(task->notices);
	need_for_filters(&task->import.needs, &task->query);
	struct import_options import = task->import;
	import.progress = progress;
	import.concerns = concerns;
	import.archive_root = &task->archive_root;
	Profile *profile = task->profile = profile_new();
	profile->keeps_runs_apart = task->query.comparison == COMPARE_BASELINE;
	for (enum side side = 0; side < SIDES && task->specs[side]; side++) {
		if (!import_side(profile, side, task->specs[side], &import, task->notices, error))
			return false;
	}
	task->places = (struct source_places){ option_items(task->options, "search-dirs"),
					       option_items(task->options, "base-dirs"),
					       task->archive_root ?: import.root };
	progress_set(progress, "adding up", 0, 0);
	return import_finish(profile, &import, task->notices, error) &&
	       check_inputs_as_perf(task->options, profile, error);
}

bool task_can_read_again(const Task *task)
{
	for (enum side side = 0; side < SIDES && task->specs[side]; side++) {
		for_each_pointer(const char, path, task->specs[side]->values[TAG_INPUT]) {
			if (!g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
				return false;
		}
	}
	return true;
}
