// perf's call chain views. A frame that is its parent's only continuation stands under it without
// a share of its own.
#include "text_parts.h"

#include "../common/labels.h"
#include "../common/verdict.h"

#define MARGIN "        "
#define STEP "          "
#define FRAME_MARGIN MARGIN "    "

struct level {
	row_id row;
	size_t indent;          // how much of the prefix its children's lines start with
	struct measure measure; // in the first class, as a share of all
	bool whole;             // no stack ends here or is cut off below it
};

struct tree_printer {
	Writer *out;
	const Table *table;
	const Screen *screen; // may be NULL
	GArray *levels;       // the ancestors of the current node
	GString *prefix;
	GArray *chains; // of a flat tree
	Writer *chain_text;
};

struct chain {
	double weight;
	size_t start, end;
};

// `parent` is NULL for a share of all samples.
static struct measure as_part_of(struct measure measure, const struct measure *parent)
{
	if (parent) {
		measure.now.whole = parent->now.weight;
		measure.base.whole = parent->base.weight;
		measure.change.delta =
			100 * (figure_share(measure.now) - figure_share(measure.base));
	}
	return measure;
}

// What follows a share in a comparison, else "". The caller frees it.
static char *change_text(const Scope *scope, struct measure measure)
{
	if (!scope_compares(scope))
		return g_strdup("");
	g_autofree char *change = describe_change(scope, 0, measure.change);
	return g_strdup_printf(scope->by_cost ? " [%s]" : " (%s)", change);
}

static void put_share(Writer *out, const Scope *scope, struct measure measure)
{
	g_autofree char *change = change_text(scope, measure);
	put_format(out, "%.2f%%%s", 100 * figure_share(measure.now), change);
}

// `measure` is NULL for a frame that only continues its parent.
static void put_frame(struct tree_printer *printer, const struct tree_node *node,
		      const struct measure *measure)
{
	put_bytes(printer->out, printer->prefix->str, printer->prefix->len);
	if (measure) {
		put_text(printer->out, node->is_last ? " --" : "|--");
		put_share(printer->out, printer->table->scope, *measure);
		put_text(printer->out, "--");
		g_string_append(printer->prefix, node->is_last ? " " STEP : "|" STEP);
	}
	put_text(printer->out, row_label(printer->table->rows, node->row));
	put_char(printer->out, '\n');
}

// The same on a screen, where shares have a column to themselves, so that a step is narrow. A
// change has a line of its own if it would leave the name too little.
static void put_screen_frame(struct tree_printer *printer, const struct tree_node *node,
			     const struct measure *measure)
{
	enum { SHARE_WIDTH = 10, WIDEST_CHANGE = 26, LEAST_ROOM = 24 };
	const Scope *scope = printer->table->scope;
	g_autofree char *share =
		measure ? g_strdup_printf("%.2f%%", 100 * figure_share(measure->now))
			: g_strdup("");
	g_autofree char *change = measure ? change_text(scope, *measure) : g_strdup("");
	g_autofree char *guides = g_strconcat(printer->prefix->str,
					      !measure        ? ""
					      : node->is_last ? "`- "
							      : "|- ",
					      NULL);
	long room = (long)printer->screen->style->width - SHARE_WIDTH - COLUMN_GAP;
	bool is_beside = scope_compares(scope) && room >= WIDEST_CHANGE + LEAST_ROOM;
	g_autofree char *text = node_fitted(guides, printer->screen->deepest,
					    printer->screen->labels->pdata[node->row],
					    room - (is_beside ? WIDEST_CHANGE : 0));
	put_format(printer->out, "%*s%*s%s%s%s\n", SHARE_WIDTH, share, COLUMN_GAP, "", text,
		   *change && !is_beside ? "\n   " : "", change);
	g_string_append(printer->prefix, !measure ? "" : node->is_last ? "   " : "|  ");
}

static struct level *enter(struct tree_printer *printer, const struct tree_node *node)
{
	struct level *level = &g_array_index(g_array_set_size(printer->levels, node->depth + 1),
					     struct level, node->depth);
	*level = (struct level){ .row = node->row,
				 .measure = table_measure(printer->table, node->total, 0),
				 .whole = amounts_are_zero(node->ending) &&
					  amounts_are_zero(node->pruned) };
	return level;
}

static void visit_graph(void *data, const struct tree_node *node)
{
	struct tree_printer *printer = data;
	const Table *table = printer->table;
	struct level *level = enter(printer, node);
	if (!node->depth) {
		level->indent =
			g_string_assign(printer->prefix, printer->screen ? "" : MARGIN)->len;
		level->whole = false;
		return;
	}
	const struct level *parent = level - 1;
	g_string_truncate(printer->prefix, parent->indent);
	bool of_parent = table->scope->query->tree == TREE_FRACTAL && node->depth > 1;
	struct measure measure = as_part_of(level->measure, of_parent ? &parent->measure : NULL);
	if (!measure_is_empty(level->measure))
		(printer->screen ? put_screen_frame : put_frame)(
			printer, node, node->is_only && parent->whole ? NULL : &measure);
	level->indent = printer->prefix->len;
}

static void visit_flat(void *data, const struct tree_node *node)
{
	struct tree_printer *printer = data;
	const Table *table = printer->table;
	enter(printer, node);
	struct measure ending = table_measure(table, node->ending, 0);
	if (!node->depth || measure_is_empty(ending) ||
	    !reaches(table->scope, node->ending, table_wholes(table), 0,
		     table->scope->query->tree_threshold))
		return;
	Writer *out = printer->chain_text;
	const Screen *screen = printer->screen;
	struct chain chain = { ending.now.weight, out->used, 0 };
	put_text(out, MARGIN);
	put_share(out, table->scope, ending);
	for (uint32_t depth = 1; depth <= node->depth; depth++) {
		row_id row = g_array_index(printer->levels, struct level, depth).row;
		g_autofree char *cut = screen ? name_fitted(screen->labels->pdata[row],
							    (long)screen->style->width -
								    (long)strlen(FRAME_MARGIN))
					      : NULL;
		put_text(out, "\n" FRAME_MARGIN);
		put_text(out, cut ?: row_label(table->rows, row));
	}
	put_char(out, '\n');
	chain.end = out->used;
	g_array_append_val(printer->chains, chain);
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->start, b->start);
}

static void put_chains(struct tree_printer *printer, row_id row)
{
	const Table *table = printer->table;
	put_text(printer->out, "    ");
	put_share(printer->out, table->scope,
		  table_measure(table, row_amounts(table->totals, row), 0));
	put_text(printer->out, " in all\n");
	g_array_sort(printer->chains, compare_chains);
	for_each_in(const struct chain, chain, printer->chains)
		put_bytes(printer->out, printer->chain_text->data + chain->start,
			  chain->end - chain->start);
}

void put_tree(Writer *out, const View *view, row_id row, const Screen *screen)
{
	g_autoptr(GArray) levels = array_of(struct level);
	g_autoptr(GArray) chains = array_of(struct chain);
	g_autoptr(GString) prefix = g_string_new(NULL);
	g_autoptr(Writer) chain_text = writer_new(-1);
	struct tree_printer printer = {
		out, view->table, screen, levels, prefix, chains, chain_text
	};
	bool flat = view->table->scope->query->tree == TREE_FLAT;
	paths_walk_row(view->paths, row, flat ? visit_flat : visit_graph, &printer);
	if (chains->len)
		put_chains(&printer, row);
	if (flat ? chains->len : levels->len > 1)
		put_char(out, '\n');
}
