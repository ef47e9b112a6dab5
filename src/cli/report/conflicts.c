#include "conflicts.h"

bool check_conflicts(const Options *options, features asked, enum view_kind view,
		     const struct query *query, const struct format *format, GError **error)
{
	bool filters = query_filters_stacks(query) || asked & CHOSEN_SYMBOLS;
	// Where the condition holds, the report has no place for those features. Scripts know some
	// of the messages from opreport.
	const struct {
		bool holds;
		features lacks;
		const char *message;
	} limits[] = {
		{ asked & CALLS, DETAILS, "--callgraph is incompatible with --details" },
		{ asked & TREES, CALLS | DETAILS,
		  "--tree is incompatible with --callgraph and --details" },
		{ view == VIEW_TOP_DOWN, TREE_ORDER | ACCUMULATED | SORTED | REVERSED,
		  "--tree=top-down has one order, and no place for --accumulated" },
		{ asked & BRANCH_VIEWS,
		  CALLS | CHILDREN | TREES | ACCUMULATED | OTHER_KEYS | ABSOLUTE | SORTED,
		  "--branches and --blocks (which --compute=cycles implies) go with no other view, "
		  "and have their own order and columns" },
		{ asked & BRANCHES, BASIC_BLOCKS | ADDRESSES,
		  "--branches goes with neither --blocks nor --compute=cycles, and -d adds its "
		  "addresses" },
		{ asked & BRANCH_VIEWS, GATE | BRACES,
		  "branches and blocks are compared with --baseline, and no gate judges them" },
		{ format != &html_format, SOURCES, "--with-sources needs --format=html" },
		{ view != VIEW_CALLGRAPH, CALL_SITES, "--call-sites needs --callgraph" },
		{ query->keys.grain != GRAIN_SYMBOL, DETAILS | ADDRESSES,
		  "-d and -w need rows of symbols; see --by" },
		{ !grain_has_symbols(query->keys.grain), LINES,
		  "-g needs rows of symbols or lines; see --by" },
		{ view == VIEW_SUMMARY || asked & DETAILS, BRACES,
		  "{ } { } needs --symbols or --callgraph; --baseline works with any view" },
		{ !(asked & BASELINE), COMPUTATION | GATE,
		  "--compute and --fail-above need --baseline" },
		{ view == VIEW_SUMMARY,
		  ADDRESSES | LINES | ACCUMULATED | CHOSEN_SYMBOLS | SORTED_BY_ADDRESS,
		  "-w, -g, -a, -i, -e and --sort=vma are meaningless without --symbols" },
		{ view == VIEW_ROWS && !(format->parts & PARTS_OF_ROWS) && !(asked & DETAILS) &&
			  !filters,
		  GLOBAL_SHARES,
		  "--global-percent is meaningless with --symbols and without --details, "
		  "--callgraph or a filter" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		if (limits[i].holds && asked & limits[i].lacks)
			return fail(error, "%s", limits[i].message);
	}
	if (option_given(options, "search-dirs") && !(asked & SOURCES))
		return fail(error, "--search-dirs needs --with-sources");
	if (option_given(options, "row") && format != &text_format)
		return fail(error, "--format=%s has no place for --row", format->name);
	g_autofree char *option = option_asking(options, format->lacks);
	return !(asked & format->lacks) ||
	       fail(error, "--format=%s has no place for %s", format->name, option ?: "{ } { }");
}
