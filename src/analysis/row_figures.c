// Turns the totals of a row into its finished figures.
#include "analysis/totals.h"

unsigned row_sides(const Totals *totals, row_id row)
{
	const Rows *rows = totals->rows;
	enum view_kind view = rows->scope->query->view;
	bool by_calls = view == VIEW_CALLGRAPH || view == VIEW_TOP_DOWN || goes_by_children(totals);
	return by_calls ? row_at(rows, row)->known : row_at(rows, row)->sampled;
}

// A change is marked only if the most that an unlisted row can have had would not explain it.
static void doubt_change(const Totals *totals, const struct yardstick *yardstick,
			 struct amounts parts, uint32_t class, struct measure *measure)
{
	const Scope *scope = yardstick->scope;
	g_autofree struct amount *most = scope_new_amounts(scope);
	amounts_add_to(most, parts);
	for (enum side side = 0; side < SIDES; side++) {
		const struct class_side *runs = scope_side(scope, class, side);
		bool unlisted = side == SIDE_MAIN ? measure->now.unlisted : measure->base.unlisted;
		for (uint32_t run = 0; unlisted && run < runs->runs; run++)
			amount_add(&most[runs->first_series + run],
				   totals->most_hidden[runs->first_series + run]);
	}
	struct change doubted =
		measure_of(yardstick, scope_amounts(scope, most), yardstick->totals, class).change;
	measure->change.marked = doubted.marked && doubted.growth * measure->change.growth > 0;
}

// A cut report gives only a least amount for a function that it does not list. The same holds for
// any sum over its functions or over several runs, of which an unlisted function may be part.
static void allow_for_cut(const Totals *totals, row_id row, uint32_t class, enum side side,
			  struct figure *figure)
{
	const Rows *rows = totals->rows;
	const struct class_side *runs = scope_side(rows->scope, class, side);
	if (amount_is_zero(side_amount(runs, scope_amounts(rows->scope, totals->most_hidden))))
		return;
	figure->unlisted = !(row_at(rows, row)->sampled >> side & 1);
	if (figure->unlisted || !grain_has_symbols(rows->keys.grain) || runs->runs > 1)
		figure->bound |= AT_LEAST;
}

static inline void measure_row(const Totals *totals, const struct yardstick *yardstick,
			       const Sums *sums, row_id row, uint32_t class,
			       struct measure *measure)
{
	struct amounts parts = sums_of(sums, row);
	measure_set(measure, yardstick, parts,
		    sums == totals->self ? totals->own_wholes : yardstick->totals, class);
	if (!totals->is_cut)
		return;
	allow_for_cut(totals, row, class, SIDE_MAIN, &measure->now);
	allow_for_cut(totals, row, class, SIDE_BASELINE, &measure->base);
	if (measure->change.marked && (measure->now.unlisted || measure->base.unlisted))
		doubt_change(totals, yardstick, parts, class, measure);
}

void row_figures(const Totals *totals, row_id row, uint32_t class, struct figures *figures)
{
	measure_row(totals, &totals->of_self, totals->self, row, class, &figures->self);
	if (totals->children)
		measure_row(totals, &totals->of_children, totals->children, row, class,
			    &figures->children);
	unsigned sides = row_sides(totals, row);
	if (!(sides >> SIDE_BASELINE & 1))
		figures->presence = ONLY_NEW;
	else
		figures->presence = sides >> SIDE_MAIN & 1 ? ON_BOTH_SIDES : ONLY_OLD;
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
