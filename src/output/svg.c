// A flame graph of the first class, as a picture without script.
#include "colours.h"
#include "labels.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, ROW = 17, TOP = 44 };
#define NARROWEST 0.1 // pixels
#define CHARACTER 7.3 // the advance of the font

struct box {
	row_id row;
	uint32_t depth;
	double start, share, base_share; // fractions of the whole
	int64_t samples;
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
	uint32_t base = table->columns - table->class_count;
	double *next = (double *)g_array_set_size(flame->next_start, node->depth + 2)->data;
	struct box box = { node->row,
			   node->depth,
			   next[node->depth],
			   share_of(node->total[0], table->totals[0]),
			   share_of(node->total[base], table->totals[base]),
			   node->total->samples };
	next[node->depth + 1] = box.start;
	if (box.share * (WIDTH - 2 * MARGIN) < NARROWEST)
		return;
	next[node->depth] += box.share;
	g_array_append_val(flame->boxes, box);
}

static void put_box(Writer *out, const Table *table, const struct box *box, unsigned height,
		    double largest_change)
{
	const char *name = box->depth ? table_symbol(table, box->row)->shown : "all";
	double x = MARGIN + box->start * (WIDTH - 2 * MARGIN),
	       width = box->share * (WIDTH - 2 * MARGIN);
	unsigned y = height - MARGIN - (box->depth + 1) * ROW, colour = name_colour(name);
	put_markup(out, "<g><title>%s (%" PRId64 " samples, %.2f%%", name, box->samples,
		   100 * box->share);
	if (table_compares(table)) {
		put_format(out, "; was %.2f%%, %+.2f", 100 * box->base_share,
			   100 * (box->share - box->base_share));
		colour = change_colour((box->share - box->base_share) / largest_change);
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

void write_svg(Writer *out, View *view, const struct style *style)
{
	(void)style;
	const Table *table = view->table;
	g_autoptr(GArray) boxes = array_of(struct box);
	g_autoptr(GArray) next_start = array_of(double);
	paths_walk_all(view->paths, MAX(table->query->threshold, 100 * NARROWEST / WIDTH), visit,
		       &(struct flame){ table, boxes, next_start });
	unsigned depth = 0;
	double largest_change = 1e-4;
	for_each_in(const struct box, box, boxes) {
		depth = MAX(depth, box->depth);
		largest_change = fmax(largest_change, fabs(box->share - box->base_share));
	}
	unsigned height = TOP + (depth + 1) * ROW + MARGIN;
	g_autofree char *label = class_label(table, 0);
	put_markup(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
		"0 %d %u\" "
		"font-family=\"monospace\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfdfb\"/>\n"
		"<text x=\"%d\" y=\"26\" font-size=\"16\" font-family=\"sans-serif\">%s: %" PRId64
		" samples%s</text>\n",
		WIDTH, height, WIDTH, height, MARGIN, label, table->totals->samples,
		table_compares(table) ? "; red grew and blue shrank since the baseline" : "");
	for_each_in(const struct box, box, boxes)
		put_box(out, table, box, height, largest_change);
	put_text(out, "</svg>\n");
}
