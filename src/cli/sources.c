#include "sources.h"

#include "base/limits.h"
#include "io/used_files.h"
#include "specs.h"
#include "values.h"

enum { MOST_DEFAULT_JOBS = 8 };

const struct option_row source_options[] = {
	{ "session-dir", 0, "DIR", "OProfile's session directory" },
	{ "image-path", 'p', "PATHS", "images and debug files, or directories or tars of them" },
	{ "root", 'R', "DIR", "take all images from this tree" },
	{ "kallsyms", 0, "FILE", "the recorded kernel's symbols" },
	{ "vmlinux", 0, "FILE", "the recorded kernel's image" },
	{ "debuginfod", 0, NULL, "download from $DEBUGINFOD_URLS" },
	{ "unnamed", 0, "ROWS", "code without symbols: a row for its functions, or its image" },
	{ 0 },
};

static bool parse_axes(Sources *sources, const Options *options, GError **error)
{
	enum {
		UNIT_MASKS = 1 << 16,
		LIBRARIES = 1 << 17,
		ALL = 1 << 18,
		THREADS = BY_PROCESS | BY_THREAD
	};
	static const unsigned merges[] = { BY_CPU,
					   BY_THREAD,
					   THREADS,
					   UNIT_MASKS,
					   LIBRARIES,
					   LIBRARIES,
					   ALL | LIBRARIES | UNIT_MASKS | BY_IDS };
	static const unsigned separations[] = { THREADS, BY_PROCESS, BY_CPU };
	unsigned merged = 0;
	if (!option_choices(options, "merge", "cpu tid tgid unitmask lib library all", merges,
			    &merged, error) ||
	    !option_choices(options, "separate", "tid tgid cpu", separations, &sources->separated,
			    error))
		return false;
	sources->merged = merged & BY_IDS;
	sources->import.merges_unit_masks = merged & UNIT_MASKS;
	sources->merges_libraries = merged & LIBRARIES;
	return !option_given(options, "exclude-dependent") ||
	       (merged & (LIBRARIES | ALL)) != LIBRARIES ||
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

static bool parse_verbosity(const Options *options, struct import_options *import, GError **error)
{
	enum { SOMETHING = 1, SAMPLE_FILES = 3 };
	static const unsigned levels[] = { SAMPLE_FILES, SOMETHING, SOMETHING, SOMETHING,
					   SAMPLE_FILES, SOMETHING, SOMETHING };
	unsigned level = 0;
	if (!option_choices(options, "verbose", "all debug bfd level1 sfile stats xml", levels,
			    &level, error))
		return false;
	import->verbose = level != 0;
	import->lists_sample_files = level == SAMPLE_FILES;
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
	// Names are shortened only for display, so that overloads are still told apart.
	static const enum demangling styles[] = { DEMANGLE_NORMAL, DEMANGLE_NONE, DEMANGLE_SMART,
						  DEMANGLE_NORMAL };
	struct import_options *import = &sources->import;
	unsigned style = 0, unnamed = 0, order = 0;
	import->session_dir = option_value(options, "session-dir");
	import->root = option_value(options, "root");
	import->image_paths = sources->image_paths = option_items(options, "image-path");
	import->debuginfod = option_given(options, "debuginfod");
	if (!option_choice(options, "demangle", "normal none smart short", &style, error) ||
	    !option_choice(options, "unnamed", "functions image", &unnamed, error) ||
	    !option_choice(options, "tree-order", "callee caller", &order, error))
		return false;
	import->demangling = styles[style];
	import->unnamed = option_given(options, "unnamed") ? UNNAMED_FUNCTIONS + unnamed : 0;
	import->paste_order = option_given(options, "tree-order") ? PASTE_ORDER_CALLEE + order : 0;
	import->off_cpu = option_given(options, "off-cpu");
	return parse_jobs(options, &import->jobs, error) &&
	       parse_verbosity(options, import, error) &&
	       parse_file(options, "kallsyms", &import->kallsyms, error) &&
	       parse_file(options, "vmlinux", &import->vmlinux, error) &&
	       parse_axes(sources, options, error) &&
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
