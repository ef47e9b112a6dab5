#include "members.h"

#include "../common/labels.h"

#include <math.h>

void put_weight(Writer *out, const char *name, double weight, bool rounded)
{
	if (rounded || weight == round(weight))
		json_put_integer(out, name, whole_number(weight));
	else
		json_put_real(out, name, weight);
}

void put_amount(Writer *out, struct figure figure)
{
	if (figure.counted)
		json_put_integer(out, "samples", figure.samples);
	else
		json_put_null(out, "samples");
	put_weight(out, "weight", figure.weight, figure.is_rounded);
}

bool may_be_more(struct figure figure)
{
	return figure.unlisted || figure.bound == AT_LEAST;
}

void put_figure(Writer *out, const char *name, struct figure figure)
{
	json_open(out, name, '{');
	put_amount(out, figure);
	if (may_be_more(figure))
		json_put_flag(out, "unlisted", true);
	put_char(out, '}');
}

void put_change(Writer *out, const char *name, const Scope *scope, struct change change)
{
	json_open(out, name, '{');
	json_put_real(out, "delta", change.delta);
	json_put_flag(out, "significant", change.marked);
	if (scope->by_cost) {
		put_weight(out, "cost", change.cost, false);
		json_put_real(out, "cost_percent", change.relative);
	}
	if (scope->computation == COMPUTE_RATIO || scope->computation == COMPUTE_WDIFF)
		json_put_real(out, scope->computation == COMPUTE_RATIO ? "ratio" : "wdiff",
			      change.computed);
	put_char(out, '}');
}

void put_figures(Writer *out, const Scope *scope, const char *name, const struct measure *by_class)
{
	for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++) {
		g_autofree char *base = side == SIDE_MAIN ? NULL : g_strconcat("base_", name, NULL);
		json_open(out, base ?: name, '[');
		for (uint32_t class = 0; class < scope->classes->count; ++class)
			put_figure(out, NULL,
				   side == SIDE_MAIN ? by_class[class].now : by_class[class].base);
		put_char(out, ']');
	}
}

void put_changes(Writer *out, const Scope *scope, const struct measure *by_class)
{
	if (!scope_compares(scope))
		return;
	json_open(out, "change", '[');
	for (uint32_t class = 0; class < scope->classes->count; ++class)
		put_change(out, NULL, scope, by_class[class].change);
	put_char(out, ']');
}

void put_measures(Writer *out, const Scope *scope, const char *name, const struct measure *by_class)
{
	put_figures(out, scope, name, by_class);
	put_changes(out, scope, by_class);
}

struct measure *measures_new(const Scope *scope)
{
	return g_new(struct measure, scope->classes->count);
}

void put_line_figures(Writer *out, const View *view, const char *name, const struct line *line)
{
	g_autofree struct measure *self = measures_new(view->scope);
	g_autofree struct measure *children = measures_new(view->scope);
	for (uint32_t class = 0; class < view->scope->classes->count; ++class) {
		struct figures figures = line_figures(view, line, class);
		self[class] = figures.self;
		children[class] = figures.children;
	}
	if (line->kind == LINE_NODE)
		put_figures(out, view->scope, "self", self);
	put_measures(out, view->scope, name, line->kind == LINE_NODE ? children : self);
}

void put_place(Writer *out, struct place_names names, const uint64_t *address,
	       struct source_line line, bool has_nulls)
{
	// An address is text, since few readers of JSON keep 64 bits.
	if (address) {
		json_next(out, names.address);
		put_text(out, "\"0x");
		put_hex(out, *address, 1);
		put_char(out, '"');
	}
	if (line.file || has_nulls)
		json_put_text(out, names.file, line.file);
	if (line.file)
		json_put_integer(out, names.line, (int64_t)line.number);
	else if (has_nulls)
		json_put_null(out, names.line);
}
