#include "question.h"

#include "import/import.h"

#include <math.h>

#define DEFAULT_TREE_THRESHOLD 0.5 // percent
#define DEFAULT_FRACTAL_FLOOR 0.01

static bool parse_computation(struct query *query, const Options *options, GError **error)
{
	query->computation = option_choice(options, "compute");
	if (query->computation != COMPUTE_WDIFF)
		return true;
	const char *value = option_value(options, "compute"), *first = strchr(value, ':') + 1;
	char *comma, *end = NULL;
	query->baseline_factor = g_ascii_strtod(first, &comma);
	if (comma != first && *comma == ',')
		query->main_factor = g_ascii_strtod(comma + 1, &end);
	return (end && end != comma + 1 && !*end &&
		isfinite(query->baseline_factor + query->main_factor)) ||
	       fail(error, "--compute=%s: expected two numbers, such as wdiff:1,2", value);
}

static void parse_sort(struct query *query, const Options *options)
{
	const GPtrArray *words = option_items(options, "sort");
	for (unsigned i = 0, seen = 0; i < words->len; i++) {
		const struct choice *key = sort_keys;
		while (strcmp(key->word, words->pdata[i]) != 0)
			key++;
		if (!(seen >> key->value & 1))
			query->sort[query->sort_count++] = key->value;
		seen |= 1U << key->value;
	}
}

static bool parse_key(struct query *query, const char *word, GPtrArray *names, unsigned *grains,
		      GError **error)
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
	g_autofree char *printable = span_escape_unprintable(name) ?: span_dup(name);
	if (!g_ptr_array_find_with_equal_func(names, printable, g_str_equal, NULL))
		g_ptr_array_add(names, g_steal_pointer(&printable));
	query->label_names = names;
	query->keys.owner |= BY_NAMED;
	return true;
}

static bool parse_keys(struct query *query, const Options *options, GError **error)
{
	const GPtrArray *words = option_items(options, "by");
	GPtrArray *label_names = options_new_list(options, g_free);
	unsigned grains = 0;
	if (option_given(options, "by") && !words->len)
		return fail(error, "--by needs a key, such as symbol, line or thread");
	for (unsigned i = 0; i < words->len; i++) {
		if (!parse_key(query, words->pdata[i], label_names, &grains, error))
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

static bool parse_slice(struct query *query, const Options *options, GError **error)
{
	const char *value = option_value(options, "slice");
	if (value && !(query->keys.owner & BY_TIME))
		return fail(error, "--slice needs --by=time");
	return !value || parse_duration(value, &query->slice) ||
	       fail(error, "--slice=%s: expected a duration, such as 100ms or 2s", value);
}

enum view_kind view_asked_for(const Options *options)
{
	features asked = options_ask(options);
	if (asked & BRANCH_VIEWS)
		return asked & BRANCHES ? VIEW_BRANCHES : VIEW_BASIC_BLOCKS;
	if (asked & (CALLS | TOP_DOWN))
		return asked & CALLS ? VIEW_CALLGRAPH : VIEW_TOP_DOWN;
	bool has_rows = option_given(options, "symbols") ||
			asked & (OTHER_KEYS | DETAILS | CHILDREN | ROW_TREES);
	return has_rows ? VIEW_ROWS : VIEW_SUMMARY;
}

bool parse_query(struct query *query, const Options *options, const struct format *format,
		 GError **error)
{
	features asked = options_ask(options);
	query->view = view_asked_for(options);
	query->tree = option_choice(options, "tree");
	query->tree_from_caller = option_choice(options, "tree-order") == PASTE_ORDER_CALLER;
	query->details = asked & DETAILS;
	query->children = asked & (CHILDREN | TOP_DOWN);
	query->shows_addresses = asked & ADDRESSES;
	query->call_sites = asked & CALL_SITES;
	query->inlines = asked & INLINED;
	query->reverse = asked & REVERSED;
	query->long_filenames = option_given(options, "long-filenames");
	query->by_samples = option_choice(options, "weight");
	query->global_percent = asked & GLOBAL_SHARES;
	bool has_threshold = option_given(options, "threshold");
	query->tree_threshold = has_threshold ? query->threshold : DEFAULT_TREE_THRESHOLD;
	if (query->tree == TREE_FRACTAL && !has_threshold && !has_any(query->include))
		query->tree_floor = DEFAULT_FRACTAL_FLOOR;
	query->threshold = has_threshold ? query->threshold : format->threshold;
	parse_sort(query, options);
	if (!parse_computation(query, options, error) || !parse_keys(query, options, error))
		return false;
	if (!parse_slice(query, options, error))
		return false;
	query_add_parts(query, format->parts);
	return !(query->keys.owner & query->merged) ||
	       fail(error, "--merge adds up what --by tells apart");
}
