// A command line, understood.
#pragma once

#include "import/import.h"
#include "output/output.h"

enum format_trait {
	SHOWS_ANY_VIEW = 1 << 0, // else it always holds symbols, whatever the view
	SHOWS_TREES = 1 << 1,
	SHOWS_DETAILS = 1 << 2,
	SHOWS_CHILDREN = 1 << 3, // always
	SHOWS_ARCS = 1 << 4,     // always
	NEEDS_STACKS = 1 << 5,
	LIKES_STACKS = 1 << 6,
	FIRST_CLASS_ONLY = 1 << 7,
	IS_BINARY = 1 << 8,
};

struct format {
	const char *name;
	const char *extensions; // each between spaces
	formatter *write;
	unsigned traits;
};

// The options as given. Lists are NULL or end in NULL, and hold each occurrence of their option.
struct options {
	int callgraph, symbols, details, children, branches, blocks, xml, reverse,
		exclude_dependent;
	int debug_info, no_header, show_address, long_filenames, accumulated, global_percent;
	int inlines, debuginfod, help, usage, version;
	char **sort, **merge, **separate, **include, **exclude, **image_paths, **verbose,
		**baselines;
	char **output, **format, **threshold, **demangle, **root, **session_dir, **tree,
		**tree_order;
	char **weight, **focus, **ignore, **hide, **compute, **fail_above, **kallsyms, **vmlinux,
		**jobs;
	GPtrArray *arguments;
};

// After --help, --usage or --version, which are answered here, *answered is true.
bool options_parse(struct options *options, int argc, const char **argv, bool *answered,
		   GError **error);
void options_clear(struct options *options);

// As in opreport, of a repeated option the last one counts.
static inline const char *last_of(char **values)
{
	return values ? values[g_strv_length(values) - 1] : NULL;
}

// The items of a list option.
GPtrArray *items_of(char **values);

typedef struct {
	struct options options;
	Spec *specs[SIDES]; // the baseline's is NULL unless there is a comparison
	struct import_options import;
	struct query query;
	struct style style;
	const struct format *format;
	const char *output; // NULL for standard output
	double fail_above;  // NAN if not given
	GPtrArray *notices;

	GPtrArray *include, *exclude, *image_paths, *xml_options;
	char *command;
} Request;

// Fills in a zeroed request. Clear it whatever the outcome.
bool request_parse(Request *request, int argc, const char **argv, bool *answered, GError **error);
void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

// The steps of request_parse() that have files of their own.
bool parse_specs(Request *request, GError **error);
bool choose_format(Request *request, GError **error);
