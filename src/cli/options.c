// The options, through opreport's own parser.
#include "request.h"

#include <popt.h>
#include <stdio.h>

static const char examples[] =
	"\nInputs:\n"
	"  An OProfile session or archive, perf.data, `perf script` text, folded stacks,\n"
	"  pprof, or opreport text; a file, a directory, a tar or zip, or - for standard\n"
	"  input. Several add up. With none: ./oprofile_data, /var/lib/oprofile, ./perf.data.\n"
	"\nProfile specification:\n"
	"  archive:PATH session:LIST session-exclude:LIST image:GLOBS image-exclude:GLOBS\n"
	"  lib-image:GLOBS event:LIST count:LIST unit-mask:LIST tid:LIST tgid:LIST cpu:LIST\n"
	"  comm:GLOBS time:START-END report:N, bare image names, and { OLD } { NEW }\n"
	"\nExamples:\n"
	"  perf record -g ./app && opreport-like --callgraph\n"
	"  opreport-like -l -t 1 archive:./saved          symbols from 1% up\n"
	"  opreport-like -c --children bug-1234.txt       re-sort a pasted report\n"
	"  opreport-like -l --baseline=old.data new.data  what changed\n"
	"  opreport-like -o profile.html perf.data        a page to explore\n"
	"\nSee opreport-like(1) for the rest.\n";

#define FLAG(name, letter, field, help)                                                            \
	{                                                                                          \
		name, letter, POPT_ARG_NONE, &options->field, 0, help, NULL                        \
	}
#define VALUE(name, letter, field, argument, help)                                                 \
	{                                                                                          \
		name, letter, POPT_ARG_ARGV, &options->field, 0, help, argument                    \
	}
#define GROUP(table, title)                                                                        \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, table, 0, title, NULL                             \
	}

static bool run_parser(struct options *options, const struct poptOption *table, int argc,
		       const char **argv, bool *answered, GError **error)
{
	poptContext context = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_NO_EXEC);
	poptSetOtherOptionHelp(context, "[OPTION...] [INPUT | PROFILE-SPEC]...");
	int status = poptGetNextOpt(context);
	bool parsed = status == -1 ||
		      fail(error, "%s: %s; see --help",
			   poptBadOption(context, POPT_BADOPTION_NOALIAS), poptStrerror(status));
	options->arguments = g_ptr_array_new_with_free_func(g_free);
	for (const char *argument; (argument = poptGetArg(context));)
		g_ptr_array_add(options->arguments, g_strdup(argument));
	*answered = parsed && (options->help || options->usage || options->version);
	if (parsed && options->help) {
		poptPrintHelp(context, stdout, 0);
		fputs(examples, stdout);
	} else if (parsed && options->usage) {
		poptPrintUsage(context, stdout, 0);
	} else if (parsed && options->version) {
		puts("opreport-like " VERSION);
	}
	poptFreeContext(context);
	return parsed;
}

bool options_parse(struct options *options, int argc, const char **argv, bool *answered,
		   GError **error)
{
	struct poptOption views[] = {
		FLAG("callgraph", 'c', callgraph, "each symbol with its callers and callees"),
		FLAG("symbols", 'l', symbols, "each symbol"),
		FLAG("details", 'd', details, "each symbol and its addresses"),
		FLAG("children", 0, children, "add and sort by samples including callees"),
		VALUE("tree", 0, tree, "KIND", "call chains: graph, fractal or flat"),
		VALUE("tree-order", 0, tree_order, "ORDER", "callee (default) or caller"),
		FLAG("branches", 0, branches, "taken branches, from `perf record -b`"),
		FLAG("blocks", 0, blocks, "basic blocks, from `perf record -b`"),
		POPT_TABLEEND
	};
	struct poptOption choosing[] = {
		VALUE("threshold", 't', threshold, "PERCENT", "leave out what is below this share"),
		VALUE("include-symbols", 'i', include, "NAMES", "show only these symbols"),
		VALUE("exclude-symbols", 'e', exclude, "NAMES", "leave out these symbols"),
		FLAG("exclude-dependent", 'x', exclude_dependent,
		     "leave out libraries and the kernel"),
		VALUE("focus", 0, focus, "REGEX", "keep samples with such a frame"),
		VALUE("ignore", 0, ignore, "REGEX", "drop samples with such a frame"),
		VALUE("hide", 0, hide, "REGEX", "take such frames out of stacks"),
		VALUE("merge", 'm', merge, "LIST", "add up by cpu,tid,tgid,lib,unitmask,all"),
		VALUE("separate", 0, separate, "LIST", "a column for each tid, tgid or cpu"),
		VALUE("weight", 0, weight, "WHAT", "shares of period (default) or samples"),
		POPT_TABLEEND
	};
	struct poptOption comparing[] = {
		VALUE("baseline", 0, baselines, "INPUT", "compare with this older profile"),
		VALUE("compute", 0, compute, "HOW", "delta, ratio, wdiff:W1,W2 or cycles"),
		VALUE("fail-above", 0, fail_above, "POINTS", "exit 3 if a symbol grew by more"),
		POPT_TABLEEND
	};
	struct poptOption layout[] = {
		VALUE("output-file", 'o', output, "FILE",
		      "write here; its extension picks the format"),
		VALUE("format", 0, format, "NAME",
		      "text, xml, json, csv, folded, pprof, callgrind, dot, svg or html"),
		FLAG("xml", 'X', xml, "the same as --format=xml"),
		VALUE("sort", 's', sort, "KEYS", "sample,image,app-name,symbol,debug,vma"),
		FLAG("reverse-sort", 'r', reverse, "reverse the order"),
		FLAG("debug-info", 'g', debug_info, "add source file and line"),
		FLAG("show-address", 'w', show_address, "add each symbol's address"),
		FLAG("long-filenames", 'f', long_filenames, "show whole paths"),
		FLAG("accumulated", 'a', accumulated, "add running totals"),
		FLAG("global-percent", '%', global_percent, "make every share one of all samples"),
		FLAG("no-header", 'n', no_header, "leave out the header lines"),
		POPT_TABLEEND
	};
	struct poptOption naming[] = {
		VALUE("session-dir", 0, session_dir, "DIR", "OProfile's session directory"),
		VALUE("image-path", 'p', image_paths, "DIRS", "search here for missing images"),
		VALUE("root", 'R', root, "DIR", "take all images from this tree"),
		VALUE("kallsyms", 0, kallsyms, "FILE", "the recorded kernel's symbols"),
		VALUE("vmlinux", 0, vmlinux, "FILE", "the recorded kernel's image"),
		FLAG("debuginfod", 0, debuginfod, "download from $DEBUGINFOD_URLS"),
		FLAG("inline", 0, inlines, "add inlined functions as frames"),
		VALUE("demangle", 'D', demangle, "STYLE", "none, normal (default) or smart"),
		POPT_TABLEEND
	};
	struct poptOption others[] = { VALUE("jobs", 0, jobs, "N", "threads to use"),
				       VALUE("verbose", 'V', verbose, "all",
					     "tell which files were used"),
				       FLAG("version", 'v', version, "show the version"),
				       FLAG("help", '?', help, "show this help"),
				       FLAG("usage", 0, usage, "show the options briefly"),
				       POPT_TABLEEND };
	struct poptOption all[] = { GROUP(views, "What to show (by default, samples by image):"),
				    GROUP(choosing, "Which samples to count:"),
				    GROUP(comparing, "Comparing two profiles:"),
				    GROUP(layout, "Format and layout:"),
				    GROUP(naming, "Finding samples and names:"),
				    GROUP(others, "Other:"),
				    POPT_TABLEEND };
	return run_parser(options, all, argc, argv, answered, error);
}

void options_clear(struct options *options)
{
	char **lists[] = { options->sort,       options->merge,       options->separate,
			   options->include,    options->exclude,     options->image_paths,
			   options->verbose,    options->baselines,   options->output,
			   options->format,     options->threshold,   options->demangle,
			   options->root,       options->session_dir, options->tree,
			   options->tree_order, options->weight,      options->focus,
			   options->ignore,     options->hide,        options->compute,
			   options->fail_above, options->kallsyms,    options->vmlinux,
			   options->jobs };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_strfreev(lists[i]);
	g_clear_pointer(&options->arguments, g_ptr_array_unref);
}

GPtrArray *items_of(char **values)
{
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	if (values)
		split_list(last_of(values), items);
	return items;
}
