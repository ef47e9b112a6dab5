#include "conflicts.h"

// `word` is "{", "--name" or "--name=value", as struct format lists them.
static bool is_given(const Options *options, const struct query *query, struct span word)
{
	if (!span_take(&word, "--"))
		return query->comparison == COMPARE_BRACES;
	const char *equals = span_find(word, "=");
	g_autofree char *name = span_dup(span_between(word.at, equals ?: span_end(word)));
	g_autofree char *wanted =
		span_dup(equals ? span_between(equals + 1, span_end(word)) : span_of(""));
	const char *value = option_value(options, name);
	return (value && g_str_has_prefix(value, wanted)) ||
	       (!strcmp(name, "blocks") && query->view == VIEW_BASIC_BLOCKS);
}

static bool check_format(const Options *options, const struct query *query,
			 const struct format *format, GError **error)
{
	struct span refused = span_of(format->refused);
	for (struct span word; (word = span_take_word(&refused)).size;) {
		if (is_given(options, query, word))
			return fail(error, "--format=%s has no place for %.*s%s", format->name,
				    SPAN_ARG(word), span_is(word, "{") ? " } { }" : "");
	}
	return true;
}

static bool any_given(const Options *options, const struct query *query, const char *words)
{
	struct span rest = span_of(words);
	for (struct span word; (word = span_take_word(&rest)).size;) {
		if (is_given(options, query, word))
			return true;
	}
	return false;
}

static bool sorts_by_address(const struct query *query)
{
	bool found = false;
	for (unsigned i = 0; i < query->sort_count; i++)
		found |= query->sort[i] == SORT_VMA;
	return found;
}

bool check_conflicts(const Options *options, const struct query *query, const struct format *format,
		     GError **error)
{
	enum grain grain = query->keys.grain;
	bool summary = query->view == VIEW_SUMMARY;
	bool filters =
		query_filters_stacks(query) || has_any(query->include) || has_any(query->exclude);
	// Where the condition holds, none of those options may be given.
	const struct {
		bool holds;
		const char *options, *message;
	} rules[] = {
		{ option_given(options, "callgraph"), "--details",
		  "--callgraph is incompatible with --details" },
		{ option_given(options, "tree"), "--callgraph --details",
		  "--tree is incompatible with --callgraph and --details" },
		{ query->view == VIEW_TOP_DOWN, "--tree-order --accumulated --sort --reverse-sort",
		  "--tree=top-down has one order, and no place for --accumulated" },
		{ query_shows_branches(query),
		  "--callgraph --children --tree --accumulated --by --absolute --sort",
		  "--branches and --blocks (which --compute=cycles implies) go with no other view, "
		  "and have their own order and columns" },
		{ query->view == VIEW_BRANCHES, "--blocks --compute=cycles --show-address",
		  "--branches goes with neither --blocks nor --compute=cycles, and -d adds its "
		  "addresses" },
		{ query_shows_branches(query), "--fail-above {",
		  "branches and blocks are compared with --baseline, and no gate judges them" },
		{ format != &html_format, "--with-sources", "--with-sources needs --format=html" },
		{ !option_given(options, "with-sources"), "--search-dirs",
		  "--search-dirs needs --with-sources" },
		{ !option_given(options, "search-dirs"), "--base-dirs",
		  "--base-dirs needs --search-dirs" },
		{ query->view != VIEW_CALLGRAPH, "--call-sites", "--call-sites needs --callgraph" },
		{ grain != GRAIN_SYMBOL, "--details --show-address",
		  "-d and -w need rows of symbols; see --by" },
		{ !grain_has_symbols(grain), "--debug-info",
		  "-g needs rows of symbols or lines; see --by" },
		{ summary || option_given(options, "details"), "{",
		  "{ } { } needs --symbols or --callgraph; --baseline works with any view" },
		{ query->comparison != COMPARE_BASELINE, "--compute --fail-above",
		  "--compute and --fail-above need --baseline" },
		{ summary,
		  sorts_by_address(query)
			  ? "--sort"
			  : "--show-address --debug-info --accumulated --include-symbols "
			    "--exclude-symbols",
		  "-w, -g, -a, -i, -e and --sort=vma are meaningless without --symbols" },
		{ query->view == VIEW_ROWS && format->content == CONTENT_VIEW && !query->details &&
			  !filters,
		  "--global-percent",
		  "--global-percent is meaningless with --symbols and without --details, "
		  "--callgraph or a filter" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		if (rules[i].holds && any_given(options, query, rules[i].options))
			return fail(error, "%s", rules[i].message);
	}
	return check_format(options, query, format, error);
}
