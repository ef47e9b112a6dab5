// From options to a query, a style and what the importers must keep.
#include "request.h"

#include "base/limits.h"
#include "io/files.h"

#include <math.h>

enum { MOST_DEFAULT_JOBS = 8 };
#define DEFAULT_PRUNING 0.5 // percent; of trees and of dot

// The index of `value` among the words of `choices`. An absent value is the first.
static bool choose(const char *option, const char *value, const char *choices, unsigned *index,
		   GError **error)
{
	struct span rest = span_of(choices);
	*index = 0;
	for (struct span word; value && (word = span_take_word(&rest)).size; ++*index) {
		if (span_is(word, value))
			return true;
	}
	return !value || fail(error, "--%s: \"%s\" is not one of: %s", option, value, choices);
}

// The union of the bits of the listed words.
static bool choose_some(const char *option, char **values, const char *choices,
			const unsigned *bits, unsigned *set, GError **error)
{
	g_autoptr(GPtrArray) items = items_of(values);
	for (unsigned i = 0, index; i < items->len; i++) {
		if (!choose(option, items->pdata[i], choices, &index, error))
			return false;
		// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a bit for each choice
		*set |= bits ? bits[index] : 1;
	}
	return true;
}

// An absent value leaves *number as it is.
static bool parse_percent(const char *option, const char *value, double *number, GError **error)
{
	if (!value)
		return true;
	char *end;
	*number = g_ascii_strtod(value, &end);
	return (end != value && (!*end || !strcmp(end, "%")) && *number >= 0 && *number <= 100) ||
	       fail(error, "--%s: \"%s\" is not a number from 0 to 100", option, value);
}

static bool parse_pattern(const char *option, char **values, GRegex **pattern, GError **error)
{
	g_autofree char *any = values ? g_strjoinv("|", values) : NULL;
	if (!any || (*pattern = g_regex_new(any, G_REGEX_OPTIMIZE, 0, error)))
		return true;
	g_prefix_error(error, "--%s: ", option);
	return false;
}

static bool parse_computation(struct query *query, const char *value, GError **error)
{
	unsigned index;
	if (!value || !g_str_has_prefix(value, "wdiff:")) {
		bool known =
			choose("compute", value, "delta ratio wdiff:W1,W2 cycles", &index, error);
		query->computation = index;
		return known;
	}
	const char *first = value + strlen("wdiff:");
	char *comma, *end = NULL;
	query->computation = COMPUTE_WDIFF;
	query->baseline_factor = g_ascii_strtod(first, &comma);
	if (comma != first && *comma == ',')
		query->main_factor = g_ascii_strtod(comma + 1, &end);
	return (end && end != comma + 1 && !*end &&
		isfinite(query->baseline_factor + query->main_factor)) ||
	       fail(error, "--compute=%s: expected two numbers, such as wdiff:1,2", value);
}

static bool parse_sort(Request *request, GError **error)
{
	struct query *query = &request->query;
	g_autoptr(GPtrArray) keys = items_of(request->options.sort);
	for (unsigned i = 0, key, seen = 0; i < keys->len; i++) {
		if (!choose("sort", keys->pdata[i], "sample image app-name symbol debug vma", &key,
			    error))
			return false;
		if (!(seen >> key & 1))
			query->sort[query->sort_count++] = key;
		seen |= 1U << key;
	}
	return true;
}

static bool parse_axes(Request *request, GError **error)
{
	enum { LIBRARIES = 1 << 8, ALL = 1 << 9, THREADS = AXIS_PID | AXIS_TID };
	static const unsigned merges[] = { AXIS_CPU,
					   AXIS_TID,
					   THREADS,
					   AXIS_UNIT_MASK,
					   LIBRARIES,
					   LIBRARIES,
					   ALL | LIBRARIES | AXIS_CPU | THREADS | AXIS_UNIT_MASK };
	static const unsigned separations[] = { THREADS, AXIS_PID, AXIS_CPU };
	struct import_options *import = &request->import;
	if (!choose_some("merge", request->options.merge, "cpu tid tgid unitmask lib library all",
			 merges, &import->merged, error) ||
	    !choose_some("separate", request->options.separate, "tid tgid cpu", separations,
			 &import->separated, error))
		return false;
	request->query.merge_libraries = import->merged & LIBRARIES;
	if (request->options.exclude_dependent && (import->merged & (LIBRARIES | ALL)) == LIBRARIES)
		return fail(error, "--merge=lib is meaningless with --exclude-dependent");
	// Thread ids mean nothing from one run to the next, and a picture has one column.
	if (request->query.comparison == COMPARE_BASELINE ||
	    request->format->traits & FIRST_CLASS_ONLY)
		import->merged |= (THREADS | AXIS_CPU) & ~import->separated;
	return true;
}

static bool check_readable(const char *option, const char *path, GError **error)
{
	return !path || is_regular_file(path) ||
	       fail(error, "--%s: %s is not a file", option, path);
}

static bool parse_import(Request *request, GError **error)
{
	const struct options *options = &request->options;
	struct import_options *import = &request->import;
	unsigned style, verbose = 0;
	uint64_t jobs = MIN(g_get_num_processors(), MOST_DEFAULT_JOBS);
	if (options->jobs && (!span_to_number(span_of(last_of(options->jobs)), 10, &jobs) ||
			      !jobs || jobs > MAX_JOBS))
		return fail(error, "--jobs: expected a number from 1 to %d", MAX_JOBS);
	if (!choose("demangle", last_of(options->demangle) ?: "normal", "none normal smart", &style,
		    error) ||
	    !choose_some("verbose", options->verbose, "all debug bfd level1 sfile stats xml", NULL,
			 &verbose, error))
		return false;
	import->jobs = request->query.jobs = (unsigned)jobs;
	import->demangling = style;
	import->verbose = verbose;
	import->session_dir = last_of(options->session_dir);
	import->root = last_of(options->root);
	import->kallsyms = last_of(options->kallsyms);
	import->vmlinux = last_of(options->vmlinux);
	import->image_paths = request->image_paths = items_of(options->image_paths);
	import->debuginfod = options->debuginfod;
	return check_readable("kallsyms", import->kallsyms, error) &&
	       check_readable("vmlinux", import->vmlinux, error) && parse_axes(request, error);
}

static enum view_kind choose_view(const Request *request)
{
	const struct options *options = &request->options;
	unsigned traits = request->format->traits;
	if (options->blocks || (request->query.computation == COMPUTE_CYCLES && !options->branches))
		return VIEW_BLOCKS;
	if (options->branches)
		return VIEW_BRANCHES;
	if (options->callgraph || traits & SHOWS_ARCS)
		return VIEW_CALLGRAPH;
	bool lists = options->symbols || options->details || options->children || options->tree;
	return lists || !(traits & SHOWS_ANY_VIEW) ? VIEW_SYMBOLS : VIEW_SUMMARY;
}

static bool parse_query(Request *request, GError **error)
{
	const struct options *options = &request->options;
	struct query *query = &request->query;
	unsigned traits = request->format->traits, tree, order, weight;
	query->threshold = request->format->write == write_dot ? DEFAULT_PRUNING : 0;
	request->fail_above = NAN;
	if (!choose("tree", last_of(options->tree), "graph fractal flat", &tree, error) ||
	    !choose("tree-order", last_of(options->tree_order), "callee caller", &order, error) ||
	    !choose("weight", last_of(options->weight), "period samples", &weight, error) ||
	    !parse_percent("threshold", last_of(options->threshold), &query->threshold, error) ||
	    !parse_percent("fail-above", last_of(options->fail_above), &request->fail_above,
			   error) ||
	    !parse_pattern("focus", options->focus, &query->focus, error) ||
	    !parse_pattern("ignore", options->ignore, &query->ignore, error) ||
	    !parse_pattern("hide", options->hide, &query->hide, error) ||
	    !parse_computation(query, last_of(options->compute), error) ||
	    !parse_sort(request, error))
		return false;
	query->view = choose_view(request);
	query->details = options->details;
	query->shows_addresses = options->show_address;
	query->inlines = options->inlines;
	query->tree = options->tree ? TREE_GRAPH + tree : TREE_NONE;
	query->tree_from_caller = order;
	query->tree_threshold = options->threshold ? query->threshold : DEFAULT_PRUNING;
	query->by_samples = weight;
	query->reverse = options->reverse;
	query->long_filenames = options->long_filenames;
	query->include = request->include = items_of(options->include);
	query->exclude = request->exclude = items_of(options->exclude);
	// A graph without the callers of its hot functions would fall apart.
	query->children = options->children ||
			  (traits & SHOWS_ARCS && (traits & SHOWS_CHILDREN || options->threshold));
	query->needs_children = traits & SHOWS_CHILDREN;
	query->needs_paths = traits & NEEDS_STACKS;
	query->likes_paths = traits & LIKES_STACKS;
	query->accepts_summary = !(traits & SHOWS_ANY_VIEW);
	return true;
}

static bool check_combinations(const Request *request, GError **error)
{
	const struct options *options = &request->options;
	const struct query *query = &request->query;
	unsigned traits = request->format->traits;
	bool summary = query->view == VIEW_SUMMARY, xml = request->format->write == write_xml;
	bool branches = query->view == VIEW_BRANCHES || query->view == VIEW_BLOCKS;
	bool sorts_by_address = false;
	for (unsigned i = 0; i < query->sort_count; i++)
		sorts_by_address |= query->sort[i] == SORT_VMA;
	const struct {
		bool found;
		const char *message;
	} conflicts[] = {
		{ options->callgraph && options->details,
		  "--callgraph is incompatible with --details" },
		{ options->tree && (options->callgraph || options->details),
		  "--tree is incompatible with --callgraph and --details" },
		{ options->tree_order && !options->tree,
		  "--tree-order is meaningless without --tree" },
		{ branches && (options->callgraph || options->children || options->tree ||
			       options->accumulated ||
			       (options->branches &&
				(options->blocks || query->computation == COMPUTE_CYCLES))),
		  "--branches and --blocks (which --compute=cycles implies) go with no other "
		  "view" },
		{ branches && !(traits & SHOWS_ANY_VIEW),
		  "--branches and --blocks need --format=text, json or csv" },
		{ branches && options->fail_above,
		  "--fail-above judges symbols, not branches or blocks" },
		{ options->tree && !(traits & SHOWS_TREES), "--tree needs --format=text or json" },
		{ options->details && !(traits & SHOWS_DETAILS),
		  "--details needs --format=text, xml, json, csv or callgrind" },
		{ xml && (options->accumulated || options->global_percent || options->children ||
			  query->comparison),
		  "XML has no place for --accumulated, --global-percent, --children or a "
		  "comparison" },
		{ query->comparison == COMPARE_BRACES && (summary || options->details),
		  "{ } { } needs --symbols or --callgraph; --baseline works with any view" },
		{ query->comparison != COMPARE_BASELINE &&
			  (options->compute || options->fail_above),
		  "--compute and --fail-above need --baseline" },
		{ summary &&
			  (options->show_address || options->debug_info || options->accumulated ||
			   sorts_by_address || options->include || options->exclude),
		  "-w, -g, -a, -i, -e and --sort=vma are meaningless without --symbols" },
		{ options->global_percent && query->view == VIEW_SYMBOLS && !options->details,
		  "--global-percent is meaningless with --symbols and without --details or "
		  "--callgraph" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++) {
		if (conflicts[i].found)
			return fail(error, "%s", conflicts[i].message);
	}
	return true;
}

static void declare_needs(Request *request)
{
	const struct query *query = &request->query;
	bool filters = query->focus || query->ignore || query->hide;
	request->import.needs = (struct needs){
		.symbols = query->view != VIEW_SUMMARY || filters || query->needs_children ||
			   request->options.fail_above,
		.calls = query->view == VIEW_CALLGRAPH || query->children || query->tree ||
			 filters || query->needs_children || query->needs_paths,
		.addresses = query->details || query->view == VIEW_BLOCKS,
		.lines = request->options.debug_info,
		.code = query->details && request->format->write == write_xml,
		.inlines = query->inlines,
		.branches = query->view == VIEW_BRANCHES || query->view == VIEW_BLOCKS,
	};
}

// Takes over `text`.
static char *printable(char *text)
{
	char *escaped = span_escape_unprintable(span_of(text));
	if (escaped)
		g_free(text);
	return escaped ?: text;
}

static void add_xml_option(Request *request, const char *name, char **values)
{
	if (!values)
		return;
	g_ptr_array_add(request->xml_options, g_strdup(name));
	g_ptr_array_add(request->xml_options, printable(g_strdup(last_of(values))));
}

// opreport's XML repeats some options, and has an order of its own.
static void prepare_xml(Request *request)
{
	const struct options *options = &request->options;
	struct query *query = &request->query;
	if (query->sort_count)
		g_ptr_array_add(request->notices,
				g_strdup("warning: XML has a fixed order, so --sort is ignored"));
	query->sort[0] = SORT_APP;
	query->sort[1] = SORT_IMAGE;
	query->sort_count = 2;
	query->long_filenames = query->threads_first = true;
	char *yes[] = { "true", NULL };
	g_autofree char **arguments = g_new0(char *, options->arguments->len + 1);
	for (unsigned i = 0; i < options->arguments->len; i++)
		arguments[i] = options->arguments->pdata[i];
	request->style.xml_options = request->xml_options = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *session = g_strjoinv(",", arguments);
	add_xml_option(request, "session", *arguments ? (char *[]){ session, NULL } : NULL);
	add_xml_option(request, "debuginfo", options->debug_info ? yes : NULL);
	add_xml_option(request, "details", options->details ? yes : NULL);
	add_xml_option(request, "imagepath", options->image_paths);
	add_xml_option(request, "merge", options->merge);
	add_xml_option(request, "excludedependent", options->exclude_dependent ? yes : NULL);
	add_xml_option(request, "excludesymbols", options->exclude);
	add_xml_option(request, "includesymbols", options->include);
}

bool request_parse(Request *request, int argc, const char **argv, bool *answered, GError **error)
{
	const struct options *options = &request->options;
	request->notices = g_ptr_array_new_with_free_func(g_free);
	if (!options_parse(&request->options, argc, argv, answered, error))
		return false;
	if (*answered)
		return true;
	request->import.as_opreport = !strcmp(base_name(argv[0]), "opreport");
	request->output =
		g_strcmp0(last_of(options->output), "-") ? last_of(options->output) : NULL;
	if (!choose_format(request, error) || !parse_specs(request, error) ||
	    !parse_query(request, error) || !parse_import(request, error) ||
	    !check_combinations(request, error))
		return false;
	declare_needs(request);

	// The output never depends on the number of threads, so neither does its title.
	GString *command = g_string_new(NULL);
	for (int i = 1; i < argc; i++) {
		if (g_str_has_prefix(argv[i], "--jobs"))
			i += !strchr(argv[i], '=');
		else
			g_string_append_printf(command, "%s ", argv[i]);
	}
	request->style = (struct style){ .header = !options->no_header,
					 .accumulated = options->accumulated,
					 .global_percent = options->global_percent,
					 .lines = options->debug_info,
					 .command = request->command =
						 printable(g_string_free(command, false)) };
	if (request->format->write == write_xml)
		prepare_xml(request);
	return true;
}

void request_clear(Request *request)
{
	options_clear(&request->options);
	for (enum side side = 0; side < SIDES; side++)
		g_clear_pointer(&request->specs[side], spec_free);
	GRegex **patterns[] = { &request->query.focus, &request->query.ignore,
				&request->query.hide };
	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		g_clear_pointer(patterns[i], g_regex_unref);
	GPtrArray **lists[] = { &request->notices, &request->include, &request->exclude,
				&request->image_paths, &request->xml_options };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_clear_pointer(lists[i], g_ptr_array_unref);
	g_free(request->command);
}
