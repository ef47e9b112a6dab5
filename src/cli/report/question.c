#include "question.h"

#include "../values.h"

#include <math.h>

#define DEFAULT_TREE_THRESHOLD 0.5 // percent

static bool parse_computation(struct query *query, const char *value, GError **error)
{
	if (!value || !g_str_has_prefix(value, "wdiff:")) {
		unsigned index = 0;
		if (!choose("compute", value, "cost delta ratio wdiff:W1,W2 cycles", &index, error))
			return false;
		query->computation = value ? COMPUTE_COST + index : COMPUTE_DEFAULT;
		return true;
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

static bool parse_sort(struct query *query, const Options *options, GError **error)
{
	g_autoptr(GPtrArray) keys = option_items(options, "sort");
	for (unsigned i = 0, key = 0, seen = 0; i < keys->len; i++) {
		if (!choose("sort", keys->pdata[i], "sample image app-name symbol debug vma", &key,
			    error))
			return false;
		if (!(seen >> key & 1))
			query->sort[query->sort_count++] = key;
		seen |= 1U << key;
	}
	return true;
}

static bool parse_key(struct query *query, const char *word, unsigned *grains, GError **error)
{
	static const char *const grain_words[] = { [GRAIN_SYMBOL] = "symbol",
						   [GRAIN_LINE] = "line",
						   [GRAIN_FILE] = "file",
						   [GRAIN_IMAGE] = "image" };
	g_autoptr(GString) choices = g_string_new(NULL);
	for (enum grain grain = 0; grain < G_N_ELEMENTS(grain_words); grain++) {
		if (!g_strcmp0(word, grain_words[grain]))
			return *grains |= 1U << grain;
		if (grain_words[grain])
			g_string_append_printf(choices, "%s ", grain_words[grain]);
	}
	for (enum key key = 0; key < KEY_NAMED; key++) {
		if (!strcmp(word, label_keys[key].word))
			return query->keys.owner |= 1U << key;
		g_string_append_printf(choices, "%s ", label_keys[key].word);
	}
	struct span name = span_of(word);
	if (!span_take(&name, "label:") || !name.size)
		return fail(error, "--by: \"%s\" is not one of: %slabel:NAME", word, choices->str);
	GPtrArray *names =
		(GPtrArray *)query->label_names ?: g_ptr_array_new_with_free_func(g_free);
	g_autofree char *printable = span_escape_unprintable(name) ?: span_dup(name);
	if (!g_ptr_array_find_with_equal_func(names, printable, g_str_equal, NULL))
		g_ptr_array_add(names, g_steal_pointer(&printable));
	query->label_names = names;
	query->keys.owner |= BY_NAMED;
	return true;
}

static bool parse_keys(struct query *query, const Options *options, GError **error)
{
	g_autoptr(GPtrArray) words = option_items(options, "by");
	unsigned grains = 0;
	if (option_given(options, "by") && !words->len)
		return fail(error, "--by needs a key, such as symbol, line or thread");
	for (unsigned i = 0; i < words->len; i++) {
		if (!parse_key(query, words->pdata[i], &grains, error))
			return false;
	}
	if (grains & (grains - 1))
		return fail(error, "--by takes only one of symbol, line, file and image");
	// By default a symbol has a row in each application, as in opreport.
	if (!query->keys.owner && grains <= 1U << GRAIN_SYMBOL)
		query->keys = (struct row_keys){ GRAIN_SYMBOL, BY_APPLICATION };
	else
		query->keys.grain = grains ? (enum grain)g_bit_nth_lsf(grains, -1) : GRAIN_NONE;
	return true;
}

static bool parse_view(struct query *query, const Options *options, GError **error)
{
	enum { TOP_DOWN = 3 };
	unsigned tree = 0, order = 0;
	if (!option_choice(options, "tree", "graph fractal flat top-down", &tree, error) ||
	    !option_choice(options, "tree-order", "callee caller", &order, error))
		return false;
	query->tree =
		option_given(options, "tree") && tree != TOP_DOWN ? TREE_GRAPH + tree : TREE_NONE;
	query->tree_from_caller = order;
	query->details = option_given(options, "details");
	query->children = option_given(options, "children") || tree == TOP_DOWN;
	if (option_given(options, "branches"))
		query->view = VIEW_BRANCHES;
	else if (option_given(options, "blocks") || query->computation == COMPUTE_CYCLES)
		query->view = VIEW_BASIC_BLOCKS;
	else if (option_given(options, "callgraph"))
		query->view = VIEW_CALLGRAPH;
	else if (tree == TOP_DOWN)
		query->view = VIEW_TOP_DOWN;
	else if (option_given(options, "symbols") || option_given(options, "by") ||
		 query->details || query->children || query->tree)
		query->view = VIEW_ROWS;
	return true;
}

static bool parse_filters(struct query *query, const Options *options, GError **error)
{
	unsigned by_samples = 0;
	query->include = option_items(options, "include-symbols");
	query->exclude = option_items(options, "exclude-symbols");
	if (!(query->focus = option_patterns(options, "focus", error)) ||
	    !(query->ignore = option_patterns(options, "ignore", error)) ||
	    !(query->hide = option_patterns(options, "hide", error)) ||
	    !option_choice(options, "weight", "period samples", &by_samples, error) ||
	    !option_percent(options, "threshold", 100, &query->threshold, error))
		return false;
	query->by_samples = by_samples;
	query->tree_threshold =
		option_given(options, "threshold") ? query->threshold : DEFAULT_TREE_THRESHOLD;
	query->global_percent = option_given(options, "global-percent");
	return true;
}

bool parse_query(struct query *query, const Options *options, GError **error)
{
	query->shows_addresses = option_given(options, "show-address");
	query->call_sites = option_given(options, "call-sites");
	query->inlines = option_given(options, "inline");
	query->short_names = !g_strcmp0(option_value(options, "demangle"), "short");
	query->reverse = option_given(options, "reverse-sort");
	query->long_filenames = option_given(options, "long-filenames");
	return parse_computation(query, option_value(options, "compute"), error) &&
	       parse_view(query, options, error) && parse_keys(query, options, error) &&
	       parse_filters(query, options, error) && parse_sort(query, options, error);
}

void query_clear(struct query *query)
{
	const GPtrArray *lists[] = { query->include, query->exclude, query->focus,
				     query->ignore,  query->hide,    query->label_names };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (lists[i])
			g_ptr_array_unref((GPtrArray *)lists[i]);
	}
}
