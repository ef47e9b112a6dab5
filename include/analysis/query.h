// What the user asks of a profile.
#pragma once

#include "model/spec.h"

enum view_kind {
	VIEW_SUMMARY,
	VIEW_ROWS,
	VIEW_CALLGRAPH,
	VIEW_TOP_DOWN,
	VIEW_BRANCHES,
	VIEW_BASIC_BLOCKS,
};

// How finely rows tell code apart.
enum grain {
	GRAIN_SYMBOL,
	GRAIN_LINE,
	GRAIN_ADDRESS,
	GRAIN_FILE,
	GRAIN_IMAGE,
	GRAIN_NONE,
};

// As a key of rows, this goes with those of labels.
enum { BY_APPLICATION = 1 << KEYS };

// What a row is.
struct row_keys {
	enum grain grain;
	unsigned owner; // the set of keys that tell whose samples a row holds
};

static inline bool grain_has_symbols(enum grain grain)
{
	return grain <= GRAIN_ADDRESS;
}

// In the order in which they settle ties.
enum sort_key { SORT_SAMPLE, SORT_IMAGE, SORT_APP, SORT_SYMBOL, SORT_DEBUG, SORT_VMA, SORT_KEYS };

// The tree under each row.
enum tree_kind { TREE_NONE, TREE_GRAPH, TREE_FRACTAL, TREE_FLAT };

enum comparison {
	COMPARE_NONE,
	COMPARE_BRACES,   // opreport's { } { }
	COMPARE_BASELINE, // --baseline
};

enum computation {
	COMPUTE_DEFAULT, // cost where that means something, else delta
	COMPUTE_COST,
	COMPUTE_DELTA,
	COMPUTE_RATIO,
	COMPUTE_WDIFF,
	COMPUTE_CYCLES,
};

// Whether a format wants the stacks themselves.
enum stack_use { STACKS_UNUSED, STACKS_IF_ANY, STACKS_NEEDED };

struct query {
	enum view_kind view;
	struct row_keys keys;
	const GPtrArray *label_names; // which named labels are keys of rows; NULL for all
	unsigned separated, merged;   // sets of keys that are to have classes, and that are not
	bool details, shows_addresses, call_sites;
	bool children; // show them, and sort, threshold and compare by them
	bool inlines, short_names;
	enum tree_kind tree;
	bool tree_from_caller;

	// What a format needs beyond the view.
	bool sums_children;
	enum stack_use stacks;
	bool graph_if_arcs;   // a call graph is wanted where there are no stacks to follow
	bool accepts_summary; // images will do where an input has no symbols
	bool surveys;         // lines, call sites and groupings, as far as the input has them
	bool one_class;       // threads and CPUs make classes only on request
	bool keeps_labels;    // stacks stay apart by their named labels
	bool flat_summary;    // a summary is one list of images, each a share of the total
	bool nests; // classes go by thread before CPU, and each image keeps its rows together

	enum sort_key sort[SORT_KEYS];
	unsigned sort_count;
	bool reverse, long_filenames, merge_libraries;
	double threshold;      // of rows and lines, in percent
	double tree_threshold; // of a tree's nodes

	const Spec *specs[SIDES]; // their tags select by labels; each may be NULL
	// Further filters. The arrays hold names of symbols, or GRegex patterns; each may be NULL.
	const GPtrArray *include, *exclude;
	const GPtrArray *focus, *ignore, *hide;
	bool global_percent; // every share is one of all samples, whatever the filters
	bool by_samples;     // ignore periods

	enum comparison comparison;
	enum computation computation;
	double baseline_factor, main_factor; // of COMPUTE_WDIFF

	unsigned jobs; // threads to use; 0 is 1
};

static inline bool has_any(const GPtrArray *list)
{
	return list && list->len;
}

static inline bool query_filters_stacks(const struct query *query)
{
	return has_any(query->focus) || has_any(query->ignore) || has_any(query->hide);
}

static inline bool query_shows_branches(const struct query *query)
{
	return query->view == VIEW_BRANCHES || query->view == VIEW_BASIC_BLOCKS;
}

// Returns the set of keys that make classes, for an input with or without columns of its own.
unsigned query_class_keys(const struct query *query, bool has_columns);
// Returns the set of keys that rows may go by.
unsigned query_row_keys(const struct query *query);
