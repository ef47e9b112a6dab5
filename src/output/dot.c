// The call graph for Graphviz, in the first class. Nodes are the shown rows.
#include "colours.h"
#include "labels.h"

#include "analysis/compare.h"

#include <math.h>

enum { LONGEST_LABEL = 80, LONGEST_TOOLTIP = 2000 };

// Graphviz reads backslashes and entities in a quoted string, and refuses a very long one.
static void put_escaped(Writer *out, const char *text, long most)
{
	const char *end =
		g_utf8_strlen(text, -1) > most ? g_utf8_offset_to_pointer(text, most) : NULL;
	for (; *text && text != end; text++) {
		if (*text == '"' || *text == '\\')
			put_char(out, '\\');
		put_char(out, *text);
		if (*text == '&')
			put_text(out, "amp;");
	}
	put_text(out, end ? "..." : "");
}

static double percent_of(const Table *table, const struct amount *amounts, uint32_t column)
{
	return 100 * share_of(amounts[column], table->totals[column]);
}

static void put_node(Writer *out, const Table *table, row_id row, double largest_change)
{
	const char *name = table_symbol(table, row)->shown;
	const struct amount *self = table_self(table, row), *children = table_children(table, row);
	put_format(out, "  n%u [label=\"", table_position(table, row));
	put_escaped(out, name, LONGEST_LABEL);
	put_text(out, "\\n");
	put_escaped(out, base_name(table_image(table, row)->path), LONGEST_LABEL);
	if (table->shows_application && table_app(table, row) != table_image(table, row)) {
		put_text(out, " in ");
		put_escaped(out, base_name(table_app(table, row)->path), LONGEST_LABEL);
	}
	put_format(out, "\\n%s%.2f%% with children\\n%.2f%% self (%" PRId64 ")",
		   table_row(table, row)->upper_bound ? "~" : "", percent_of(table, children, 0),
		   percent_of(table, self, 0), self->samples);
	unsigned colour = cost_colour(percent_of(table, children, 0) / 100);
	if (table_compares(table)) {
		struct change change = row_change(table, row, 0);
		put_format(out, "\\nwas %.2f%% with children: %+.2f%s",
			   percent_of(table, children, table->class_count), change.delta,
			   change.marked ? " *" : "");
		colour = change_colour(change.delta / largest_change);
	}
	put_text(out, "\", tooltip=\"");
	put_escaped(out, name, LONGEST_TOOLTIP);
	put_format(out, "\", fillcolor=\"#%06x\", fontsize=%.0f];\n", colour,
		   10 + 1.2 * sqrt(CLAMP(percent_of(table, self, 0), 0, 100)));
}

static void put_edges(Writer *out, View *view)
{
	const Table *table = view->table;
	g_autofree bool *shown = g_new0(bool, table->rows->count + 1);
	for_each_in(const row_id, row, table->shown)
		shown[*row] = true;
	g_autoptr(GArray) arcs = callgraph_shown_arcs(view->graph);
	for_each_in(const struct arc, arc, arcs) {
		// An arc may be lighter than its ends, so it is held to a fifth of their threshold.
		if (!shown[arc->caller] || !shown[arc->callee] ||
		    !table_reaches(table, arc->amounts, table->totals, table->query->threshold / 5))
			continue;
		double percent = percent_of(table, arc->amounts, 0);
		put_format(out, "  n%u -> n%u [label=\" %.2f%% (%" PRId64 ")",
			   table_position(table, arc->caller), table_position(table, arc->callee),
			   percent, arc->amounts->samples);
		if (table_compares(table))
			put_format(out, "\\n %+.2f",
				   percent - percent_of(table, arc->amounts, table->class_count));
		put_format(out, "\", penwidth=%.2f];\n", 0.6 + 0.5 * sqrt(CLAMP(percent, 0, 100)));
	}
}

void write_dot(Writer *out, View *view, const struct style *style)
{
	(void)style;
	const Table *table = view->table;
	g_autofree char *label = class_label(table, 0);
	put_text(out, "digraph profile {\n  graph [fontname=\"Helvetica\", labelloc=t, "
		      "ranksep=0.35, label=\"");
	put_escaped(out, label, LONGEST_LABEL);
	put_format(out, ": %" PRId64 " samples; functions from %g%% with children\"];\n",
		   table->totals->samples, table->query->threshold);
	put_text(out, "  node [fontname=\"Helvetica\", shape=box, style=\"filled,rounded\", "
		      "color=\"#666666\"];\n"
		      "  edge [fontname=\"Helvetica\", fontsize=9, color=\"#666666\"];\n");
	double largest_change = 0.01;
	for (unsigned i = 0; table_compares(table) && i < table->shown->len; i++)
		largest_change = fmax(
			largest_change,
			fabs(row_change(table, g_array_index(table->shown, row_id, i), 0).delta));
	for_each_in(const row_id, row, table->shown)
		put_node(out, table, *row, largest_change);
	put_edges(out, view);
	put_text(out, "}\n");
}
