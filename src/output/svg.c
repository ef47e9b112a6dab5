// A flame graph of the first class, as a picture without script.
#include "common/colours.h"
#include "common/labels.h"
#include "common/numbers.h"
#include "common/verdict.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, ROW = 17, TOP = 44 };
#define NARROWEST 0.1 // pixels
#define CHARACTER 7.3 // the advance of the font

struct box {
	row_id row;
	uint32_t depth;
	double start; // a fraction of the whole
	struct measure measure;
};

struct flame {
	const Table *table;
	GArray *boxes;
	GArray *next_start; // by depth
};

static void visit(void *data, const struct tree_node *node)
{
	struct flame *flame = data;
	const Table *table = flame->table;
	double *next = (double *)g_array_set_size(flame->next_start, node->depth + 2)->data;
	struct box box = { node->row, node->depth, next[node->depth],
			   table_measure(table, node->total, 0) };
	double share = figure_share(box.measure.now);
	next[node->depth + 1] = box.start;
	if (share * (WIDTH - 2 * MARGIN) < NARROWEST)
		return;
	next[node->depth] += share;
	g_array_append_val(flame->boxes, box);
}

static void put_box(Writer *out, const Table *table, const struct style *style,
		    const struct box *box, unsigned height, double largest_change)
{
	const char *whole = box->depth ? row_label(table->rows, box->row) : "all";
	g_autofree char *name =
		box->depth ? picture_label(table, box->row, style) : g_strdup(whole);
	struct figure now = box->measure.now;
	double x = MARGIN + box->start * (WIDTH - 2 * MARGIN),
	       width = figure_share(now) * (WIDTH - 2 * MARGIN);
	unsigned y = height - MARGIN - (box->depth + 1) * ROW, colour = name_colour(whole);
	char weight[NUMBER_SIZE];
	format_quantity(weight, &scope_side(table->scope, 0, SIDE_MAIN)->event, now.weight,
			now.weight);
	put_markup(out, "<g><title>%s (", whole);
	if (now.counted)
		put_format(out, "%" PRId64 " samples, ", now.samples);
	if (style->absolute)
		put_format(out, "%s, ", weight);
	put_format(out, "%.2f%%", 100 * figure_share(now));
	if (scope_compares(table->scope)) {
		g_autofree char *change = describe_change(table->scope, 0, box->measure.change);
		put_format(out, "; was %.2f%%, %s", 100 * figure_share(box->measure.base), change);
		colour = change_colour(box->measure.change.growth / largest_change);
	}
	put_format(out,
		   ")</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" "
		   "fill=\"#%06x\"/>",
		   x, y, width > 3 ? width - 0.6 : width, ROW - 1, colour);
	long room = (long)(MIN(width - 6, WIDTH) / CHARACTER), length = g_utf8_strlen(name, -1);
	if (room >= 3 || room >= length) {
		g_autofree char *start =
			g_utf8_substring(name, 0, length <= room ? length : room - 1);
		put_markup(out, "<text x=\"%.1f\" y=\"%u\">%s%s</text>", x + 3, y + 12, start,
			   length <= room ? "" : "…");
	}
	put_text(out, "</g>\n");
}

static void write_svg(Writer *out, const View *view, const struct style *style)
{
	const Table *table = view->table;
	g_autoptr(GArray) boxes = array_of(struct box);
	g_autoptr(GArray) next_start = array_of(double);
	paths_walk_all(view->paths, MAX(view->scope->query->threshold, 100 * NARROWEST / WIDTH),
		       SIBLINGS_BY_NAME, visit, &(struct flame){ table, boxes, next_start });
	unsigned depth = 0;
	double largest_change = 0.01;
	for_each_in(const struct box, box, boxes) {
		depth = MAX(depth, box->depth);
		largest_change = fmax(largest_change, fabs(box->measure.change.growth));
	}
	unsigned height = TOP + (depth + 1) * ROW + MARGIN;
	g_autofree char *label = class_label(scope_side(view->scope, 0, SIDE_MAIN));
	put_markup(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
		"0 %d %u\" "
		"font-family=\"monospace\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfdfb\"/>\n"
		"<text x=\"%d\" y=\"26\" font-size=\"16\" font-family=\"sans-serif\">%s: %" PRId64
		" samples%s</text>\n",
		WIDTH, height, WIDTH, height, MARGIN, label, table_total(table, 0).now.samples,
		scope_compares(view->scope) ? "; red grew and blue shrank since the baseline" : "");
	for_each_in(const struct box, box, boxes)
		put_box(out, table, style, box, height, largest_change);
	put_text(out, "</svg>\n");
}

const struct format svg_format = {
	.name = "svg",
	.file_names = "*.svg",
	.refused = LIST_OPTIONS " --debug-info --call-sites",
	.content = CONTENT_STACKS,
	.one_class = true,
	.write = write_svg,
};
