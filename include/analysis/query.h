// What the user asks of a profile.
#pragma once

#include "base/base.h"

enum view_kind { VIEW_SUMMARY, VIEW_SYMBOLS, VIEW_CALLGRAPH, VIEW_BRANCHES, VIEW_BLOCKS };

// In the order in which they settle ties.
enum sort_key { SORT_SAMPLE, SORT_IMAGE, SORT_APP, SORT_SYMBOL, SORT_DEBUG, SORT_VMA, SORT_KEYS };

enum tree_kind { TREE_NONE, TREE_GRAPH, TREE_FRACTAL, TREE_FLAT };

enum comparison {
	COMPARE_NONE,
	COMPARE_BRACES,   // opreport's { } { }
	COMPARE_BASELINE, // --baseline
};

enum computation { COMPUTE_DELTA, COMPUTE_RATIO, COMPUTE_WDIFF, COMPUTE_CYCLES };

struct query {
	enum view_kind view;
	bool details, shows_addresses;
	bool children; // show them, and sort and threshold by them
	bool inlines;
	enum tree_kind tree;
	bool tree_from_caller;

	// What a format needs beyond the view.
	bool needs_children, needs_paths;
	bool likes_paths;     // if the profile has stacks
	bool accepts_summary; // images will do where there are no symbols

	enum sort_key sort[SORT_KEYS];
	unsigned sort_count;
	bool reverse, long_filenames, merge_libraries;
	bool threads_first;                 // XML's order of classes
	double threshold;                   // of rows and lines, in percent
	double tree_threshold;              // of a tree's branches
	const GPtrArray *include, *exclude; // symbol names; may be NULL

	unsigned jobs;   // threads to use; 0 is 1
	bool by_samples; // ignore periods
	GRegex *focus, *ignore, *hide;

	enum comparison comparison;
	enum computation computation;
	double baseline_factor, main_factor; // of COMPUTE_WDIFF
};
