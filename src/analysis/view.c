#include "analysis/view.h"

#include "filter.h"

#define HOW_TO_RECORD_CALLS "record with `operf --callgraph` or `perf record -g`"

static const char *contents(unsigned holds)
{
	return holds & HOLDS_BRANCHES  ? "branch records"
	       : holds & HOLDS_ARCS    ? "samples and call graph arcs"
	       : holds & HOLDS_STACKS  ? "samples with call stacks"
	       : holds & HOLDS_SYMBOLS ? "samples without callers"
				       : "an image summary";
}

// Fails if a side lacks `needed` or has `unwanted`, saying what each side holds.
static bool require(const Profile *profile, const struct query *query, unsigned needed,
		    unsigned unwanted, const char *want, const char *advice, GError **error)
{
	const unsigned *holds = profile->holds;
	bool compares = query->comparison != COMPARE_NONE, satisfied = true;
	for (enum side side = 0; side < (compares ? SIDES : 1); side++)
		satisfied &= (holds[side] & needed) == needed && !(holds[side] & unwanted);
	if (satisfied)
		return true;
	if (!compares)
		return fail(error, "%s, but the input holds %s; %s", want,
			    contents(holds[SIDE_MAIN]), advice);
	return fail(error, "%s, but the baseline holds %s and the new profile %s; %s", want,
		    contents(holds[SIDE_BASELINE]), contents(holds[SIDE_MAIN]), advice);
}

static bool check_holdings(const Profile *profile, const struct query *query, GError **error)
{
	bool filters = query->focus || query->ignore || query->hide;
	bool branches = query->view == VIEW_BRANCHES || query->view == VIEW_BLOCKS;
	const struct {
		bool asked;
		unsigned needed, unwanted;
		const char *want, *advice;
	} demands[] = {
		{ branches, HOLDS_BRANCHES, 0, "this view needs branch records",
		  "record with `perf record -b`" },
		{ query->view == VIEW_BLOCKS, HOLDS_BLOCKS, 0,
		  "--blocks needs every kind of branch", "record with `perf record -j any`" },
		{ query->view != VIEW_SUMMARY && !query->accepts_summary, HOLDS_SYMBOLS, 0,
		  "this view needs symbols", "use a report made with `opreport --symbols`" },
		{ query->details, HOLDS_SAMPLE_ADDRESSES, 0,
		  "--details needs the address of each sample",
		  "use the recording itself, or a report made with `opreport --details`" },
		{ query->shows_addresses, HOLDS_SYMBOL_ADDRESSES, 0,
		  "--show-address needs addresses",
		  "use the recording itself, or a report made with `opreport -w`" },
		{ query->tree != TREE_NONE, HOLDS_STACKS, HOLDS_ARCS, "--tree needs whole stacks",
		  "record with `perf record -g`" },
		{ query->needs_paths, 0, HOLDS_ARCS, "this format needs whole stacks",
		  "use --format=html, dot or callgrind, or record with `perf record -g`" },
		{ filters, 0, HOLDS_ARCS, "--focus, --ignore and --hide need whole stacks",
		  "use -i or -e, or record with `perf record -g`" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(demands); i++) {
		if (demands[i].asked &&
		    !require(profile, query, demands[i].needed, demands[i].unwanted,
			     demands[i].want, demands[i].advice, error))
			return false;
	}
	return true;
}

static void tell_gaps(const Table *table, GPtrArray *notices)
{
	const struct query *query = table->query;
	for (enum side side = 0; side < (table_compares(table) ? SIDES : 1); side++) {
		const char *name = side == SIDE_MAIN ? "the profile" : "the baseline";
		unsigned holds = table->profile->holds[side];
		if (query->view == VIEW_CALLGRAPH && !(holds & (HOLDS_ARCS | HOLDS_STACKS)))
			g_ptr_array_add(
				notices,
				g_strdup_printf("note: %s has no call graph arcs, so each block "
						"has only its [self] line; " HOW_TO_RECORD_CALLS,
						name));
		else if (query->children && !(holds & (HOLDS_ARCS | HOLDS_STACKS | HOLDS_CHILDREN)))
			g_ptr_array_add(notices,
					g_strdup_printf("note: %s has no callers, so children are "
							"only own samples; " HOW_TO_RECORD_CALLS,
							name));
		uint32_t column = side * table->class_count;
		if (table_compares(table) && table->most_hidden[column])
			g_ptr_array_add(
				notices,
				g_strdup_printf(
					"note: %s lists only %.2f%% of its samples; a symbol shown "
					"there with 0 may have had up to %" PRId64,
					name,
					100 - 100 * share_of(table->unlisted[column],
							     table->totals[column]),
					table->most_hidden[column]));
	}
}

View *view_new(Profile *profile, const struct query *query, GPtrArray *notices, GError **error)
{
	if (!check_holdings(profile, query, error))
		return NULL;
	filter_profile(profile, query);
	g_autoptr(View) view = g_new0(View, 1);
	Table *table = view->table = table_new(profile, query, notices, error);
	if (!table)
		return NULL;
	tell_gaps(table, notices);
	bool branches = query->view == VIEW_BRANCHES || query->view == VIEW_BLOCKS;
	if ((branches && !(view->branches = branches_new(table, error))) ||
	    (!branches && query->details && !(view->details = details_new(table, error))) ||
	    (query->view == VIEW_CALLGRAPH && !(view->graph = callgraph_new(table, error))))
		return NULL;
	if (query->view == VIEW_SUMMARY)
		view->summary = summary_new(table);
	if (query->tree || query->needs_paths ||
	    (query->likes_paths && table_holds(table, HOLDS_STACKS) &&
	     !table_holds(table, HOLDS_ARCS)))
		view->paths = paths_new(table);
	return g_steal_pointer(&view);
}

void view_free(View *view)
{
	g_clear_pointer(&view->paths, paths_free);
	g_clear_pointer(&view->branches, branches_free);
	g_clear_pointer(&view->graph, callgraph_free);
	g_clear_pointer(&view->details, details_free);
	g_clear_pointer(&view->summary, summary_free);
	g_clear_pointer(&view->table, table_free);
	g_free(view);
}
