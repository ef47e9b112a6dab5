// Turns the totals of a row into its finished figures.
#include "analysis/totals.h"

unsigned row_sides(const Totals *totals, row_id row)
{
	const Rows *rows = totals->rows;
	enum view_kind view = rows->scope->query->view;
	bool by_calls = view == VIEW_CALLGRAPH || view == VIEW_TOP_DOWN || goes_by_children(totals);
	return by_calls ? row_at(rows, row)->known : row_at(rows, row)->sampled;
}

static bool may_be_unlisted(const Totals *totals, row_id row, uint32_t class, enum side side)
{
	const Scope *scope = totals->rows->scope;
	return !(row_at(totals->rows, row)->sampled >> side & 1) &&
	       !amount_is_zero(side_amount(scope_side(scope, class, side),
					   scope_amounts(scope, totals->most_hidden)));
}

// A row that a cut report does not list is marked only if the most that it can have had would not
// explain the change.
static void allow_for_cuts(const Totals *totals, const struct yardstick *yardstick,
			   struct amounts parts, row_id row, uint32_t class,
			   struct measure *measure)
{
	const Scope *scope = yardstick->scope;
	struct figure *figures[SIDES] = { &measure->now, &measure->base };
	g_autofree struct amount *most = NULL;
	for (enum side side = 0; side < SIDES; side++) {
		const struct class_side *runs = scope_side(scope, class, side);
		if (!may_be_unlisted(totals, row, class, side))
			continue;
		figures[side]->unlisted = true;
		if (!measure->change.marked)
			continue;
		if (!most)
			amounts_add_to(most = scope_new_amounts(scope), parts);
		for (uint32_t run = 0; run < runs->runs; run++)
			amount_add(&most[runs->first_series + run],
				   totals->most_hidden[runs->first_series + run]);
	}
	if (!most)
		return;
	struct change doubted =
		measure_of(yardstick, scope_amounts(scope, most), yardstick->totals, class).change;
	measure->change.marked = doubted.marked && doubted.growth * measure->change.growth > 0;
}

static struct measure row_measure(const Totals *totals, const struct yardstick *yardstick,
				  const Sums *sums, row_id row, uint32_t class)
{
	struct amounts parts = sums_of(sums, row);
	struct measure measure = measure_of(yardstick, parts, yardstick->totals, class);
	allow_for_cuts(totals, yardstick, parts, row, class, &measure);
	return measure;
}

static void describe_row(const Totals *totals, row_id row, struct figures *figures)
{
	unsigned sides = row_sides(totals, row);
	figures->presence = !(sides >> SIDE_BASELINE & 1) ? ONLY_NEW
			    : sides >> SIDE_MAIN & 1      ? ON_BOTH_SIDES
							  : ONLY_OLD;
	figures->self_unknown =
		totals->rows->scope->profile->pasted && !row_at(totals->rows, row)->known;
	figures->upper_bound = totals->children && totals->upper_bound[row];
}

struct figures row_figures(const Totals *totals, row_id row, uint32_t class)
{
	struct figures figures = { .self = row_measure(totals, &totals->of_self, totals->self, row,
						       class) };
	if (totals->children)
		figures.children =
			row_measure(totals, &totals->of_children, totals->children, row, class);
	describe_row(totals, row, &figures);
	return figures;
}

void row_figures_update(const Totals *totals, row_id row, uint32_t class, struct figures *figures)
{
	const Scope *scope = totals->rows->scope;
	const struct class_side *side = scope_side(scope, class, SIDE_MAIN);
	figures->self.now = figure_of(side, sums_of(totals->self, row), totals->of_self.totals);
	figures->self.now.unlisted = may_be_unlisted(totals, row, class, SIDE_MAIN);
	if (totals->children) {
		figures->children.now =
			figure_of(side, sums_of(totals->children, row), totals->of_children.totals);
		figures->children.now.unlisted = figures->self.now.unlisted;
	}
	describe_row(totals, row, figures);
}

struct measure total_measure(const Totals *totals, uint32_t class)
{
	const Scope *scope = totals->rows->scope;
	struct yardstick alone = totals->of_self;
	alone.count = 1;
	alone.weight = 0;
	for (uint32_t series = 0; series < scope->classes->series_count; series++)
		alone.weight += totals->included[series].weight;
	return measure_of(&alone, scope_amounts(scope, totals->included), alone.totals, class);
}
