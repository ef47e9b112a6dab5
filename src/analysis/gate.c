#include "analysis/gate.h"

#include "base/notices.h"

static bool check_power(const Table *table, GPtrArray *notices, GError **error)
{
	const Scope *scope = table->scope;
	bool any_judged = !scope->selection->excluded;
	for (row_id row = 0; row < rows_count(table->rows); row++)
		any_judged |= !row_at(table->rows, row)->excluded;
	if (!any_judged)
		return fail(error, "--fail-above has nothing to judge: -i and -e leave no symbol");
	if (!scope->by_cost && scope->query->computation == COMPUTE_DEFAULT)
		add_notice(notices, NOTE
			   "--fail-above judges shares, and cannot see a slowdown of the whole: "
			   "the sides are not recordings of one event");
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		if (!can_test(scope, class))
			return fail(
				error,
				"--fail-above cannot tell a change from noise without counts of "
				"samples; give the recordings, or several runs a side");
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
		double growth = arc_measure(graph->arcs, arc, regression->class).change.growth;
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

static void judge(GArray *found, struct regression regression, double percent)
{
	regression.caller = NO_ID;
	if (regression.measure.change.marked && regression.measure.change.growth > percent)
		g_array_append_val(found, regression);
}

static int compare_regressions(const void *left, const void *right)
{
	const struct regression *a = left, *b = right;
	return COMPARE(a->row != NO_ID, b->row != NO_ID) ?: COMPARE(b->own_growth, a->own_growth)
		       ?: COMPARE(b->measure.change.growth, a->measure.change.growth);
}

GArray *find_regressions(const Table *table, double percent, GPtrArray *notices, GError **error)
{
	const Scope *scope = table->scope;
	if (!check_power(table, notices, error))
		return NULL;
	GArray *found = array_of(struct regression);
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		if (scope->by_cost)
			judge(found,
			      (struct regression){ NO_ID, class,
						   .measure = total_measure(table->totals, class) },
			      percent);
		for_each_in(const row_id, row, table->ordering->all) {
			struct figures figures = table_figures(table, *row, class);
			if (!row_at(table->rows, *row)->excluded)
				judge(found,
				      (struct regression){
					      *row, class, *leading_measure(scope, &figures),
					      .own_growth = figures.self.change.growth },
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
