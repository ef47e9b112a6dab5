#include "packing.h"

#include "../common/labels.h"

#include <jansson.h>
#include <math.h>

// Changes are percentages, and travel as whole numbers of this many parts of one.
enum { CHANGE_PARTS = 10000 };

static void put_name(Writer *out, const char *name)
{
	if (name)
		put_format(out, "\"%s\":", name);
}

void pack_open(Writer *out, const char *name, char bracket)
{
	put_name(out, name);
	put_char(out, bracket);
}

void pack_close(Writer *out, char bracket)
{
	out->used -= out->data[out->used - 1] == ',';
	put_char(out, bracket);
	put_char(out, ',');
}

void pack_number(Writer *out, const char *name, int64_t value)
{
	put_name(out, name);
	put_number(out, value);
	put_char(out, ',');
}

void pack_flag(Writer *out, const char *name, bool value)
{
	put_name(out, name);
	put_text(out, value ? "true," : "false,");
}

void pack_text(Writer *out, const char *name, const char *text)
{
	json_t *string = json_string(text ?: "");
	g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	put_name(out, name);
	put_text(out, quoted);
	put_char(out, ',');
	json_decref(string);
}

void pack_texts(Writer *out, const char *name, const GPtrArray *texts)
{
	pack_open(out, name, '[');
	for (unsigned i = 0; texts && i < texts->len; i++)
		pack_text(out, NULL, texts->pdata[i]);
	pack_close(out, ']');
}

void pack_ids(Writer *out, const char *name, const GArray *ids)
{
	pack_open(out, name, '[');
	for_each_in(const uint32_t, id, ids)
		pack_number(out, NULL, *id == NO_ID ? -1 : (int64_t)*id);
	pack_close(out, ']');
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static const struct figure *side_of(const struct measure *measure, enum side side)
{
	return side == SIDE_MAIN ? &measure->now : &measure->base;
}

// Weights are mostly multiples of one period. Divided by it they are short, or even the very
// numbers of samples, and then they are left out.
static void pack_side(Writer *out, const GArray *measures, enum side side, double scale)
{
	int64_t step = 0;
	for_each_in(const struct measure, measure, measures)
		step = common_divisor(whole_number(fabs(side_of(measure, side)->weight) * scale),
				      step);
	step = MAX(step, 1);
	pack_open(out, side == SIDE_MAIN ? "now" : "base", '{');
	pack_number(out, "step", step);
	pack_number(out, "scale", (int64_t)scale);
	bool as_samples = true;
	pack_open(out, "samples", '[');
	for_each_in(const struct measure, measure, measures) {
		const struct figure *figure = side_of(measure, side);
		pack_number(out, NULL, figure->samples);
		as_samples &= whole_number(figure->weight * scale) / step == figure->samples;
	}
	pack_close(out, ']');
	if (!as_samples) {
		pack_open(out, "weights", '[');
		for_each_in(const struct measure, measure, measures)
			pack_number(out, NULL,
				    whole_number(side_of(measure, side)->weight * scale) / step);
		pack_close(out, ']');
	}
	pack_open(out, "unlisted", '[');
	for (uint32_t i = 0; i < measures->len; i++) {
		if (side_of(&g_array_index(measures, struct measure, i), side)->unlisted)
			pack_number(out, NULL, i);
	}
	pack_close(out, ']');
	pack_close(out, '}');
}

static void pack_changes(Writer *out, const GArray *measures)
{
	pack_open(out, "changes", '{');
	pack_number(out, "scale", CHANGE_PARTS);
	pack_open(out, "growth", '[');
	for_each_in(const struct measure, measure, measures)
		pack_number(out, NULL, whole_number(measure->change.growth * CHANGE_PARTS));
	pack_close(out, ']');
	pack_open(out, "relative", '[');
	for_each_in(const struct measure, measure, measures) {
		if (isnan(measure->change.relative))
			put_text(out, "null,");
		else
			pack_number(out, NULL,
				    whole_number(measure->change.relative * CHANGE_PARTS));
	}
	pack_close(out, ']');
	pack_open(out, "marked", '[');
	for_each_in(const struct measure, measure, measures)
		pack_number(out, NULL, measure->change.marked);
	pack_close(out, ']');
	pack_close(out, '}');
}

void pack_figures(Writer *out, const char *name, const Scope *scope, uint32_t count,
		  measure_source *measure, const void *items)
{
	g_autoptr(GArray) measures = g_array_sized_new(false, false, sizeof(struct measure), count);
	g_array_set_size(measures, count);
	pack_open(out, name, '[');
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		for (uint32_t i = 0; i < count; i++)
			g_array_index(measures, struct measure, i) = measure(items, i, class);
		pack_open(out, NULL, '{');
		// The mean of several runs is whole once it is multiplied by their number.
		for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++)
			pack_side(out, measures, side,
				  whole_scale(scope, class) * scope_side(scope, class, side)->runs);
		if (scope_compares(scope))
			pack_changes(out, measures);
		pack_close(out, '}');
	}
	pack_close(out, ']');
}
