#include "labels.h"

#include "model/names.h"

#include <math.h>

// A thread tells its process.
static unsigned without_implied(unsigned keys)
{
	return keys & BY_THREAD ? keys & ~BY_PROCESS : keys;
}

struct axes axes_of(const Scope *scope)
{
	struct axes axes = { 0 };
	const struct class_side *first = scope_side(scope, 0, SIDE_MAIN);
	for (uint32_t class = 1; class < scope->classes->count; ++class) {
		const struct class_side *other = scope_side(scope, class, SIDE_MAIN);
		axes.event |= other->event_id != first->event_id;
		for (enum key key = 0; key < KEY_NAMED; key++)
			axes.keys |= (label_id(other->labels, key) != label_id(first->labels, key))
				     << key;
	}
	axes.keys = without_implied(axes.keys);
	return axes;
}

void append_ids(GString *out, char separator, const struct class_side *side, unsigned keys)
{
	for (enum key key = 0; key < KEY_NAMED; key++) {
		if (keys >> key & 1)
			g_string_append_printf(out, "%c%s:%d", separator, label_keys[key].stored,
					       label_id(side->labels, key));
	}
}

char *class_label(const struct class_side *side)
{
	GString *label = g_string_new(side->event.name);
	if (side->event.unit_mask)
		g_string_append_printf(label, ":0x%02x", side->event.unit_mask);
	append_ids(label, ' ', side, without_implied(labels_keys(side->labels)));
	return g_string_free(label, false);
}

bool goes_by_weight(const Scope *scope, uint32_t class)
{
	const struct event *now = &scope_side(scope, class, SIDE_MAIN)->event;
	const struct event *base = &scope_side(scope, class, SIDE_BASELINE)->event;
	return now->period_varies || now->uncounted || base->period_varies || base->uncounted ||
	       (scope->by_cost && now->period != base->period);
}

double plain_value(const Scope *scope, uint32_t class, struct figure figure)
{
	if (!goes_by_weight(scope, class))
		return (double)figure.samples;
	return figure.counted ? round(figure.weight) : figure.weight;
}

double whole_scale(const Scope *scope, uint32_t class)
{
	return scope_side(scope, class, SIDE_MAIN)->event.has_fractions ||
			       scope_side(scope, class, SIDE_BASELINE)->event.has_fractions
		       ? 1e6
		       : 1;
}

int64_t whole_number(double number)
{
	return (int64_t)CLAMP(round(number), -0x1p63, nextafter(0x1p63, 0));
}

char *picture_label(const Table *table, row_id row, const struct style *style)
{
	const char *label = row_label(table->rows, row), *shown = table_names(table, row).shown;
	g_autofree char *brief =
		shown && !style_option(style, "demangle") ? short_name(shown) : NULL;
	// What a label has beyond the symbol's name follows it.
	return brief ? g_strconcat(brief, label + strlen(shown), NULL) : g_strdup(label);
}

static char *label_with_arguments(const Table *table, row_id row)
{
	const char *label = row_label(table->rows, row), *shown = table_names(table, row).shown;
	if (!shown)
		return g_strdup(label);
	struct span name = symbol_name_of_any_build(shown);
	return g_strdup_printf("%.*s%s", SPAN_ARG(without_parameters(name)), label + name.size);
}

static char *whole_label(const Table *table, row_id row)
{
	return g_strdup(row_label(table->rows, row));
}

// Gives a longer label to the rows that share theirs with another function.
static void lengthen_equals(const Table *table, GPtrArray *labels,
			    char *(*longer)(const Table *table, row_id row))
{
	struct use {
		const char *whole;
		bool is_shared;
	};
	g_autoptr(Interner) uses = interner_new(sizeof(struct use));
	for (row_id row = 0; row < labels->len; row++) {
		const char *label = labels->pdata[row];
		if (!label)
			continue;
		struct use *use = interner_put(uses, label, strlen(label));
		use->is_shared |=
			use->whole && strcmp(use->whole, row_label(table->rows, row)) != 0;
		use->whole = row_label(table->rows, row);
	}
	for (row_id row = 0; row < labels->len; row++) {
		char *label = labels->pdata[row];
		if (!label || !((struct use *)interner_put(uses, label, strlen(label)))->is_shared)
			continue;
		labels->pdata[row] = longer(table, row);
		g_free(label);
	}
}

GPtrArray *picture_labels(const Table *table, const GArray *rows, const struct style *style)
{
	GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_set_size(labels, (int)rows_count(table->rows));
	for_each_in(const row_id, row, rows) {
		if (!labels->pdata[*row])
			labels->pdata[*row] = picture_label(table, *row, style);
	}
	lengthen_equals(table, labels, label_with_arguments);
	lengthen_equals(table, labels, whole_label);
	return labels;
}

char *fitted(const char *text, long room, const char *dots, bool keeps_end)
{
	long length = g_utf8_strlen(text, -1), kept = room - g_utf8_strlen(dots, -1);
	if (length <= room)
		return g_strdup(text);
	if (keeps_end)
		return g_strconcat(dots, g_utf8_offset_to_pointer(text, length - kept), NULL);
	g_autofree char *start = g_utf8_substring(text, 0, kept);
	return g_strconcat(start, dots, NULL);
}

char *owner_suffix(const Table *table, row_id row)
{
	struct row_names names = table_names(table, row);
	if (!table->rows->roots || !names.owner)
		return g_strdup("");
	g_autofree char *label = owner_label(names.owner);
	return g_strdup_printf(" [%s]", label);
}
