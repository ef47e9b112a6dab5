#include "packing.h"

#include "../common/json_text.h"
#include "../common/labels.h"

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
	put_name(out, name);
	put_json_string(out, text ?: "");
	put_char(out, ',');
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

void pack_packed(Writer *out, const char *name, const Writer *numbers)
{
	put_name(out, name);
	put_text(out, "{\"numbers\":\"");
	put_bytes(out, numbers->data, numbers->used);
	put_text(out, "\"},");
}

void pack_numbers(Writer *out, const char *name, const GArray *numbers)
{
	g_autoptr(Writer) packed = writer_new(-1);
	for_each_in(const uint32_t, number, numbers)
		put_packed(packed, *number);
	pack_packed(out, name, packed);
}

// An amount's samples or, with a `step`, its weight in such steps.
static int64_t count_of(struct amount amount, double scale, int64_t step)
{
	return step ? whole_number(amount.weight * scale) / step : amount.samples;
}

// In the short form, if each count fits it.
static void pack_counts(Writer *out, const GArray *amounts, double scale, int64_t step)
{
	const char *name = step ? "weights" : "samples";
	g_autoptr(Writer) packed = writer_new(-1);
	bool fits = true;
	for_each_in(const struct amount, amount, amounts) {
		int64_t count = count_of(*amount, scale, step);
		fits &= count >= LEAST_PACKED && count <= INT32_MAX + LEAST_PACKED;
		put_packed(packed, (uint32_t)count);
	}
	if (fits)
		return pack_packed(out, name, packed);
	pack_open(out, name, '[');
	for_each_in(const struct amount, amount, amounts)
		pack_number(out, NULL, count_of(*amount, scale, step));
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

// Weights are mostly multiples of one period. Divided by it they are short, or even the very
// numbers of samples, and then they are left out.
void pack_amounts(Writer *out, const GArray *amounts, double scale)
{
	int64_t step = 0;
	for_each_in(const struct amount, amount, amounts)
		step = common_divisor(whole_number(fabs(amount->weight) * scale), step);
	step = MAX(step, 1);
	pack_number(out, "step", step);
	pack_number(out, "scale", (int64_t)scale);
	pack_counts(out, amounts, scale, 0);
	for_each_in(const struct amount, amount, amounts) {
		if (count_of(*amount, scale, step) != amount->samples)
			return pack_counts(out, amounts, scale, step);
	}
}

// The figures of some items on one side.
struct column {
	GArray *amounts;
	GArray *unlisted, *at_least, *at_most; // the indexes of such items
};

static void add_figure(const struct column *column, struct figure figure)
{
	uint32_t index = column->amounts->len;
	g_array_append_val(column->amounts, ((struct amount){ figure.samples, figure.weight }));
	if (figure.unlisted)
		g_array_append_val(column->unlisted, index);
	if (figure.bound & AT_LEAST)
		g_array_append_val(column->at_least, index);
	if (figure.bound & AT_MOST)
		g_array_append_val(column->at_most, index);
}

// Frees the column.
static void pack_column(Writer *out, const char *name, struct column column, double scale)
{
	pack_open(out, name, '{');
	pack_amounts(out, column.amounts, scale);
	pack_ids(out, "unlisted", column.unlisted);
	pack_ids(out, "atLeast", column.at_least);
	pack_ids(out, "atMost", column.at_most);
	pack_close(out, '}');
	g_array_unref(column.amounts);
	g_array_unref(column.unlisted);
	g_array_unref(column.at_least);
	g_array_unref(column.at_most);
}

static void pack_changes(Writer *out, const GArray *changes)
{
	pack_open(out, "changes", '{');
	pack_number(out, "scale", CHANGE_PARTS);
	pack_open(out, "growth", '[');
	for_each_in(const struct change, change, changes)
		pack_number(out, NULL, whole_number(change->growth * CHANGE_PARTS));
	pack_close(out, ']');
	pack_open(out, "relative", '[');
	for_each_in(const struct change, change, changes) {
		if (isnan(change->relative))
			put_text(out, "null,");
		else
			pack_number(out, NULL, whole_number(change->relative * CHANGE_PARTS));
	}
	pack_close(out, ']');
	pack_open(out, "marked", '[');
	for_each_in(const struct change, change, changes)
		pack_number(out, NULL, change->marked);
	pack_close(out, ']');
	pack_close(out, '}');
}

void pack_figures(Writer *out, const char *name, const Scope *scope, uint32_t count,
		  measure_source *measure, const void *items)
{
	bool compares = scope_compares(scope);
	pack_open(out, name, '[');
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		struct column columns[SIDES];
		g_autoptr(GArray) changes = array_of(struct change);
		for (enum side side = 0; side < (compares ? SIDES : 1); side++)
			columns[side] =
				(struct column){ array_of(struct amount), array_of(uint32_t),
						 array_of(uint32_t), array_of(uint32_t) };
		for (uint32_t i = 0; i < count; i++) {
			struct measure item = measure(items, i, class);
			add_figure(&columns[SIDE_MAIN], item.now);
			if (compares) {
				add_figure(&columns[SIDE_BASELINE], item.base);
				g_array_append_val(changes, item.change);
			}
		}
		pack_open(out, NULL, '{');
		// The mean of several runs is whole once it is multiplied by their number.
		for (enum side side = 0; side < (compares ? SIDES : 1); side++)
			pack_column(out, side == SIDE_MAIN ? "now" : "base", columns[side],
				    whole_scale(scope, class) *
					    scope_side(scope, class, side)->runs);
		if (compares)
			pack_changes(out, changes);
		pack_close(out, '}');
	}
	pack_close(out, ']');
}
