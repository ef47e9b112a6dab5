#include "verdict.h"

#include "labels.h"
#include "numbers.h"

#include <math.h>

void append_costs(GString *text, const struct event *event, struct measure measure)
{
	char before[NUMBER_SIZE], after[NUMBER_SIZE];
	double larger = MAX(fabs(measure.base.weight), fabs(measure.now.weight));
	format_quantity(before, event, measure.base.weight, larger);
	format_quantity(after, event, measure.now.weight, larger);
	g_string_append_printf(text, "from %s to %s", before, after);
	if (measure.base.weight != 0)
		g_string_append_printf(text, ", %+.1f%%",
				       100 * (measure.now.weight / measure.base.weight - 1));
}

static char *total_line(const Table *table, uint32_t index)
{
	const Scope *scope = table->scope;
	const struct class *class = &scope->classes->each[index];
	const struct event *event = &class->sides[SIDE_MAIN].event;
	const struct event *base_event = &class->sides[SIDE_BASELINE].event;
	struct measure total = total_measure(table->totals, index);
	g_autofree char *label = class_label(&class->sides[SIDE_MAIN]);
	GString *line = g_string_new(NULL);
	g_string_printf(line, "Compared by %s: %s", scope->by_cost ? "cost" : "share",
			strcmp(label, UNKNOWN_EVENT) ? label : "the total");
	if (scope->selection->excluded)
		g_string_append(line, scope->query->children
					      ? ", of the chosen symbols without their callees,"
					      : ", of the chosen symbols,");
	if (class->same_event && !event->shares_only && !base_event->shares_only) {
		append_costs(g_string_append(line, " went "), event, total);
		g_string_append(line, scope->by_cost && total.change.marked ? " *" : "");
		// Folded stacks do not say how often samples were taken.
		if (scope->by_cost && !strcmp(event->name, UNKNOWN_EVENT) && event->resolution == 0)
			g_string_append(line, " (if both sides were sampled at one rate)");
	} else if (total.now.counted && total.base.counted && total.base.samples) {
		g_string_append_printf(
			line, " went from %" PRId64 " to %" PRId64 " samples, %+.1f%%",
			total.base.samples, total.now.samples,
			100 * ((double)total.now.samples / (double)total.base.samples - 1));
	} else {
		g_string_append(line, " is not known on both sides");
	}
	return g_string_free(line, false);
}

static char *noise_line(const Table *table)
{
	const Scope *scope = table->scope;
	uint32_t old = scope_side(scope, 0, SIDE_BASELINE)->runs;
	uint32_t new = scope_side(scope, 0, SIDE_MAIN)->runs;
	if (query_shows_branches(scope->query))
		return g_strdup(
			"Noise: not tested, as the branches of a sample are not independent");
	if (!can_test(scope, 0))
		return g_strdup("Noise: not known without counts of samples, so nothing is marked");
	if (old + new == SIDES)
		return g_strdup("Noise: one run a side, so only sampling noise is known; for more, "
				"give several: --baseline='old/*' new/*");
	return g_strdup_printf("Noise: figures are means of %u run%s before and %u after, whose "
			       "totals vary by %.1f%%",
			       old, old == 1 ? "" : "s", new,
			       100 * spread_between_runs(scope, table_wholes(table), 0));
}

GPtrArray *comparison_lines(const Table *table)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	if (table->scope->query->comparison != COMPARE_BASELINE)
		return lines;
	for (uint32_t class = 0; class < table->scope->classes->count; ++class)
		g_ptr_array_add(lines, total_line(table, class));
	g_ptr_array_add(lines, noise_line(table));
	return lines;
}

GPtrArray *verdict_lines(const View *view)
{
	GPtrArray *lines = gate_lines(view->gate);
	g_ptr_array_extend_and_steal(lines, comparison_lines(view->table));
	return lines;
}

char *describe_change(const Scope *scope, uint32_t class, struct change change)
{
	const char *mark = change.marked ? " *" : "";
	if (!scope->by_cost)
		return g_strdup_printf("%+.2f%s", change.delta, mark);
	char cost[NUMBER_SIZE];
	format_difference(cost, &scope_side(scope, class, SIDE_MAIN)->event, change.cost);
	return isnan(change.relative)
		       ? g_strdup_printf("%s%s%s", cost, change.cost != 0 ? " (new)" : "", mark)
		       : g_strdup_printf("%s (%+.1f%%)%s", cost, change.relative, mark);
}
