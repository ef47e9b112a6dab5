#include "analysis/gate.h"

#include "base/notices.h"

// With fewer runs than this in all, their spread is so uncertain that it hides most changes.
enum { ENOUGH_RUNS = 5 };

static bool check_power(const Scope *scope, GPtrArray *notices, GError **error)
{
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		const struct class_side *main = scope_side(scope, class, SIDE_MAIN);
		uint32_t runs = main->runs + scope_side(scope, class, SIDE_BASELINE)->runs;
		if (!can_test(scope, class))
			return fail(
				error,
				"--fail-above cannot tell a change from noise without counts of "
				"samples; give the recordings, or several runs a side");
		if (runs > SIDES && runs < ENOUGH_RUNS)
			add_notice(notices,
				   WARNING "%u runs say little about how runs vary, so only a very "
					   "large change can fail; give at least 3 a side",
				   runs);
	}
	return true;
}

static void find_caller(const CallGraph *graph, struct regression *regression)
{
	const Groups *callers = graph->arcs->by_row[CALLERS];
	double most = 0, all = 0;
	for (uint32_t i = 0; i < group_size(callers, regression->row); i++) {
		uint32_t arc = group_members(callers, regression->row)[i];
		row_id caller = arc_at(graph->arcs, arc)->ends[CALLERS];
		double growth = arc_measure(graph, arc, regression->class).change.growth;
		if (caller == regression->row || growth <= 0)
			continue;
		all += growth;
		if (growth > most ||
		    (growth == most && table_position(graph->table, caller) <
					       table_position(graph->table, regression->caller))) {
			most = growth;
			regression->caller = caller;
		}
	}
	regression->through_caller = all > 0 ? most / all : 0;
}

static void judge(GArray *found, row_id row, uint32_t class, struct measure measure, double percent)
{
	struct regression regression = { row, class, measure, NO_ID, 0 };
	if (measure.change.marked && measure.change.growth > percent)
		g_array_append_val(found, regression);
}

static int compare_regressions(const void *left, const void *right)
{
	const struct regression *a = left, *b = right;
	return COMPARE(a->row != NO_ID, b->row != NO_ID)
		       ?: COMPARE(b->measure.change.growth, a->measure.change.growth);
}

GArray *find_regressions(const Table *table, double percent, GPtrArray *notices, GError **error)
{
	const Scope *scope = table->scope;
	if (!check_power(scope, notices, error))
		return NULL;
	GArray *found = array_of(struct regression);
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		if (scope->by_cost)
			judge(found, NO_ID, class, total_measure(table->totals, class), percent);
		for_each_in(const row_id, row, table->ordering->all) {
			struct figures figures = table_figures(table, *row, class);
			if (!row_at(table->rows, *row)->excluded)
				judge(found, *row, class, *leading_measure(scope, &figures),
				      percent);
		}
	}
	g_array_sort(found, compare_regressions);
	g_autoptr(CallGraph) graph = found->len ? callgraph_new(table, NULL) : NULL;
	for_each_in(struct regression, regression, found) {
		if (graph && regression->row != NO_ID)
			find_caller(graph, regression);
	}
	return found;
}
