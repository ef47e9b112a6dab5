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

// What a format needs of the analysis, whichever view was asked for. None of these changes a
// figure.
enum format_part {
	// Rows in place of a summary. Images will do for them where an input has no symbols.
	PART_SYMBOLS = 1 << 0,
	PART_GRAPH = 1 << 1,  // the same, and their arcs
	PART_STACKS = 1 << 2, // the same, and whole stacks
	PARTS_OF_ROWS = PART_SYMBOLS | PART_GRAPH | PART_STACKS,

	PART_ANY_STACKS = 1 << 3,          // whole stacks if the input has them
	PART_ARCS_WITHOUT_STACKS = 1 << 4, // arcs where there are no stacks to follow
	PART_CHILDREN = 1 << 5,            // each row's samples with its callees
	// A graph without the callers of its hot functions would fall apart, so rows are ranked by
	// their samples with callees: always, or where the threshold or -i leaves some out.
	PART_CALLERS = 1 << 6,
	PART_CALLERS_IF_CUT = 1 << 7,
	PART_ADDRESSES = 1 << 8,          // each row's addresses, and rows for each application
	PART_ADDRESSES_OF_SITES = 1 << 9, // the addresses, if calls are told apart by their sites
	PART_PAGE_DATA = 1 << 10,    // lines, stacks, times and groupings, if the input has them
	PART_LABELS = 1 << 11,       // the command and the named labels of each stack
	PART_NO_OWNERS = 1 << 12,    // a function is one row in whichever program it ran
	PART_ONE_CLASS = 1 << 13,    // threads and CPUs make classes only on request
	PART_FLAT_SUMMARY = 1 << 14, // a summary is one list of images, each a share of the total
	PART_NESTED =
		1 << 15, // classes go by thread before CPU, and each image keeps its rows together
	PART_MY_LINES = 1 << 16, // the user's source lines, where they are cheap to get
	PART_TIMELINE = 1 << 17, // how busy each moment was, if the input has times
};

enum { STORED_KEYS = BY_COMMAND | BY_NAMED }; // those of PART_LABELS

// query_add_parts() completes it, and from then on nothing changes it.
struct query {
	enum view_kind view;
	struct row_keys keys;
	const GPtrArray *label_names; // which named labels are keys of rows; NULL for all
	uint64_t slice;               // of --by=time, in nanoseconds; 0 for a round length
	unsigned separated, merged;   // sets of keys that are to have classes, and that are not
	bool details, shows_addresses, call_sites;
	bool children; // the user asks about samples with callees, so those are compared and judged
	bool inlines, short_names;
	enum tree_kind tree;
	bool tree_from_caller;

	unsigned parts;             // enum format_part
	struct row_keys asked_keys; // as they were before those; filters and the gate go by them
	// Rows are sorted, and meet the threshold, by their samples with callees.
	bool ranks_by_children;

	enum sort_key sort[SORT_KEYS];
	unsigned sort_count;
	bool reverse, long_filenames, merge_libraries;
	double threshold;      // of rows and lines, in percent
	double tree_threshold; // of a tree's nodes
	// A fractal's threshold is of the parent, so each chain would go on to its last sample.
	// This is the least percentage of all samples that a branch must have too.
	double tree_floor;

	const Spec *specs[SIDES]; // their tags select by labels; each may be NULL
	// Further filters. The arrays hold the user's texts, and each may be NULL.
	const GPtrArray *include, *exclude;
	const GPtrArray *focus, *ignore, *hide;
	const GPtrArray *my_code; // its globs, which may be none; NULL without --my-code
	bool includes_words;      // `include` has arguments, which may be the last parts of names
	bool only_names;          // -i and -e take nothing else, as in opreport
	bool global_percent;      // every share is one of all samples, whatever the filters
	bool by_samples;          // ignore periods
	bool names_no_image;      // opgprof was left to choose one

	enum comparison comparison;
	enum computation computation;
	double baseline_factor, main_factor; // of COMPUTE_WDIFF

	unsigned jobs; // threads to use; 0 is 1
};

// Completes a query with what a format needs.
void query_add_parts(struct query *query, unsigned parts);

static inline bool has_any(const GPtrArray *list)
{
	return list && list->len;
}

static inline bool query_has_patterns(const struct query *query)
{
	return has_any(query->focus) || has_any(query->ignore) || has_any(query->hide);
}

static inline bool query_filters_stacks(const struct query *query)
{
	return query_has_patterns(query) || query->my_code;
}

// The GLOB of a filter's text such as "file:GLOB", or NULL. "file::open" is a name.
const char *glob_behind(const char *prefix, const char *text);
// Whether any filter is a file:GLOB.
bool query_names_files(const struct query *query);

static inline bool query_shows_branches(const struct query *query)
{
	return query->view == VIEW_BRANCHES || query->view == VIEW_BASIC_BLOCKS;
}

// Whether rows are nothing but slices of time. Then each is shown, even an empty one.
static inline bool query_lists_slices(const struct query *query)
{
	return query->view == VIEW_ROWS && query->keys.grain == GRAIN_NONE &&
	       query->keys.owner == BY_TIME;
}

// Whether anything that is shown depends on callers.
bool query_shows_calls(const struct query *query);
// Returns the set of keys that make classes, for an input that has columns by those keys.
unsigned query_class_keys(const struct query *query, unsigned has_columns);
// Returns the set of keys that rows may go by.
unsigned query_row_keys(const struct query *query);
