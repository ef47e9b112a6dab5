// The call graph for Graphviz, in the first class. Nodes are the shown rows.
#include "common/colours.h"
#include "common/labels.h"
#include "common/needed_names.h"
#include "common/numbers.h"
#include "common/verdict.h"

#include <math.h>

enum { LONGEST_LABEL = 80, LONGEST_TOOLTIP = 2000 };
#define DEFAULT_THRESHOLD 0.5 // percent, with children

struct dot {
	Writer *out;
	const Table *table;
	const Scope *scope;
	const struct style *style;
	bool names_applications;
	double largest_growth;
	const GPtrArray *labels; // by row
};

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

static double percent_of(struct figure figure)
{
	return 100 * figure_share(figure);
}

// Under --absolute its weight in brackets; else, if `counts`, its samples.
static void put_amount(const struct dot *dot, struct figure figure, bool counts)
{
	const struct event *event = &scope_side(dot->scope, 0, SIDE_MAIN)->event;
	if (dot->style->asked & ABSOLUTE)
		put_format(dot->out, " (%s)", quantity_text(event, figure.weight).text);
	else if (counts && figure.counted)
		put_format(dot->out, " (%" PRId64 ")", figure.samples);
}

static void put_source_line(const struct dot *dot, struct source_line line)
{
	if (!line.file)
		return;
	put_text(dot->out, "\\n");
	put_escaped(dot->out, dot->scope->query->long_filenames ? line.file : base_name(line.file),
		    LONGEST_LABEL);
	put_format(dot->out, ":%" PRIu64, line.number);
}

static void put_image(const struct dot *dot, const char *lead, const struct image *image)
{
	put_text(dot->out, lead);
	put_escaped(dot->out,
		    dot->scope->query->long_filenames ? image->path : image_brief_path(image),
		    LONGEST_LABEL);
}

static void put_names(const struct dot *dot, row_id row)
{
	struct row_names names = table_names(dot->table, row);
	g_autofree char *owner = owner_suffix(dot->table, row);
	g_autofree char *label = name_fitted(dot->labels->pdata[row], LONGEST_LABEL);
	put_escaped(dot->out, label, LONGEST_TOOLTIP);
	put_escaped(dot->out, owner, LONGEST_LABEL);
	if (dot->table->rows->keys.grain == GRAIN_SYMBOL && dot->style->asked & LINES)
		put_source_line(dot, names.line);
	if (names.shown)
		put_image(dot, "\\n", names.image);
	if (dot->names_applications && names.application != names.image)
		put_image(dot, " in ", names.application);
}

static void put_node(const struct dot *dot, row_id row)
{
	Writer *out = dot->out;
	struct figures figures = table_figures(dot->table, row, 0);
	put_format(out, "  n%u [label=\"", table_position(dot->table, row));
	put_names(dot, row);
	put_format(out, "\\n%s%.2f%% with children", may_be_less(figures.children.now) ? "~" : "",
		   percent_of(figures.children.now));
	put_amount(dot, figures.children.now, false);
	put_format(out, "\\n%.2f%% self", percent_of(figures.self.now));
	put_amount(dot, figures.self.now, true);
	unsigned colour = cost_colour(figure_share(figures.children.now));
	if (scope_compares(dot->scope)) {
		g_autofree char *change = describe_change(dot->scope, 0, figures.children.change);
		put_format(out, "\\nwas %.2f%% with children: %s",
			   percent_of(figures.children.base), change);
		colour = change_colour(figures.children.change.growth / dot->largest_growth);
	}
	put_text(out, "\", tooltip=\"");
	put_escaped(out, row_label(dot->table->rows, row), LONGEST_TOOLTIP);
	put_format(out, "\", fillcolor=\"#%06x\", fontsize=%.0f];\n", colour,
		   10 + 1.2 * sqrt(CLAMP(percent_of(figures.self.now), 0, 100)));
}

static void put_edges(const struct dot *dot, const CallGraph *graph)
{
	const Table *table = dot->table;
	g_autoptr(GArray) ids = callgraph_shown_arcs(graph);
	for_each_in(const uint32_t, id, ids) {
		const struct arc *arc = arc_at(graph->arcs, *id);
		struct measure measure = arc_measure(graph->arcs, *id, 0);
		double percent = percent_of(measure.now), least = dot->scope->query->threshold / 5;
		// An arc may be lighter than its ends, so it is held to a fifth of their threshold.
		if (!table_shows(table, arc->ends[CALLERS]) ||
		    !table_shows(table, arc->ends[CALLEES]) ||
		    (least > 0 && MAX(percent, percent_of(measure.base)) < least))
			continue;
		put_format(dot->out, "  n%u -> n%u [label=\" %.2f%%",
			   table_position(table, arc->ends[CALLERS]),
			   table_position(table, arc->ends[CALLEES]), percent);
		put_amount(dot, measure.now, true);
		put_source_line(dot, site_line(dot->scope, arc->site));
		if (scope_compares(dot->scope)) {
			g_autofree char *change = describe_change(dot->scope, 0, measure.change);
			put_format(dot->out, "\\n %s", change);
		}
		put_format(dot->out, "\", penwidth=%.2f];\n",
			   0.6 + 0.5 * sqrt(CLAMP(percent, 0, 100)));
	}
}

static void put_title(const struct dot *dot, const Gate *gate)
{
	g_autofree char *label = class_label(scope_side(dot->scope, 0, SIDE_MAIN));
	g_autoptr(GPtrArray) verdict = comparison_lines(dot->table);
	struct figure total = table_total(dot->table, 0).now;
	g_autoptr(GPtrArray) judged = gate_lines(gate);
	if (judged->len) {
		put_escaped(dot->out, judged->pdata[0], LONGEST_TOOLTIP);
		put_text(dot->out, "\\n");
	}
	put_escaped(dot->out, label, LONGEST_LABEL);
	if (total.counted)
		put_format(dot->out, ": %" PRId64 " samples", total.samples);
	put_amount(dot, total, false);
	put_format(dot->out, "; functions from %g%% with children", dot->scope->query->threshold);
	if (table_measure(dot->table, dot->table->totals->own_wholes, 0).now.weight != total.weight)
		put_text(dot->out, "; self is a share of what -i and -e leave");
	if (verdict->len) {
		put_text(dot->out, "\\n");
		put_escaped(dot->out, verdict->pdata[0], LONGEST_TOOLTIP);
	}
}

static void write_dot(Writer *out, const View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(GPtrArray) labels = picture_labels(table, table_shown(table), style);
	struct dot dot = { out,  table, view->scope, style, needs_application_names(table),
			   0.01, labels };
	put_text(out, "digraph profile {\n  graph [fontname=\"Helvetica\", labelloc=t, "
		      "ranksep=0.35, label=\"");
	if (style->header)
		put_title(&dot, view->gate);
	put_text(out, "\"];\n"
		      "  node [fontname=\"Helvetica\", shape=box, style=\"filled,rounded\", "
		      "color=\"#666666\"];\n"
		      "  edge [fontname=\"Helvetica\", fontsize=9, color=\"#666666\"];\n");
	for_each_in(const row_id, row, table_shown(table))
		dot.largest_growth =
			fmax(dot.largest_growth,
			     fabs(table_figures(table, *row, 0).children.change.growth));
	for_each_in(const row_id, row, table_shown(table))
		put_node(&dot, *row);
	put_edges(&dot, view->graph);
	put_text(out, "}\n");
}

const struct format dot_format = {
	.name = "dot",
	.file_names = "*.dot *.gv",
	.lacks = OF_LISTS,
	.parts = PART_GRAPH | PART_CALLERS | PART_ONE_CLASS,
	.threshold = DEFAULT_THRESHOLD,
	.write = write_dot,
};
