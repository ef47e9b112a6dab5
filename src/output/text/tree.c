// perf's call chain views. A frame that is its parent's only continuation stands under it without
// a share of its own.
#include "text.h"

#define MARGIN "        "
#define STEP "          "

struct level {
	row_id row;
	size_t indent;               // how much of the prefix its children's lines start with
	struct amount totals[SIDES]; // of the first class
	bool whole;                  // no stack ends here or is cut off below it
};

struct tree_printer {
	Writer *out;
	const Table *table;
	GArray *levels; // the ancestors of the current node
	GString *prefix;
	GArray *chains; // of a flat tree
	Writer *chain_text;
};

struct chain {
	double weight;
	size_t start, end;
};

static void put_share(Writer *out, const Table *table, const struct amount parts[SIDES],
		      const struct amount wholes[SIDES])
{
	double share = 100 * share_of(parts[SIDE_MAIN], wholes[SIDE_MAIN]);
	put_format(out, "%.2f%%", share);
	if (table_compares(table))
		put_format(out, " (%+.2f)",
			   share - 100 * share_of(parts[SIDE_BASELINE], wholes[SIDE_BASELINE]));
}

static void first_class(const Table *table, const struct amount *columns,
			struct amount sides[SIDES])
{
	sides[SIDE_MAIN] = columns[0];
	sides[SIDE_BASELINE] =
		table_compares(table) ? columns[table->class_count] : (struct amount){ 0 };
}

static struct level *enter(struct tree_printer *printer, const struct tree_node *node)
{
	struct level *level = &g_array_index(g_array_set_size(printer->levels, node->depth + 1),
					     struct level, node->depth);
	uint32_t columns = printer->table->columns;
	*level = (struct level){ .row = node->row,
				 .whole = amounts_are_zero(node->ending, columns) &&
					  amounts_are_zero(node->pruned, columns) };
	first_class(printer->table, node->total, level->totals);
	return level;
}

static void visit_graph(void *data, const struct tree_node *node)
{
	struct tree_printer *printer = data;
	const Table *table = printer->table;
	struct level *level = enter(printer, node);
	if (!node->depth) {
		level->indent = g_string_assign(printer->prefix, MARGIN)->len;
		level->whole = false;
		return;
	}
	const struct level *parent = level - 1;
	g_string_truncate(printer->prefix, parent->indent);
	if (!amount_is_zero(level->totals[SIDE_MAIN]) ||
	    !amount_is_zero(level->totals[SIDE_BASELINE])) {
		put_bytes(printer->out, printer->prefix->str, printer->prefix->len);
		if (!node->is_only || !parent->whole) {
			struct amount all[SIDES];
			first_class(table, table->totals, all);
			put_text(printer->out, node->is_last ? " --" : "|--");
			bool of_parent = table->query->tree == TREE_FRACTAL && node->depth > 1;
			put_share(printer->out, table, level->totals,
				  of_parent ? parent->totals : all);
			put_text(printer->out, "--");
			g_string_append(printer->prefix, node->is_last ? " " STEP : "|" STEP);
		}
		put_text(printer->out, table_symbol(table, node->row)->shown);
		put_char(printer->out, '\n');
	}
	level->indent = printer->prefix->len;
}

static void visit_flat(void *data, const struct tree_node *node)
{
	struct tree_printer *printer = data;
	const Table *table = printer->table;
	enter(printer, node);
	struct amount ending[SIDES], all[SIDES];
	first_class(table, node->ending, ending);
	first_class(table, table->totals, all);
	if (!node->depth || amounts_are_zero(ending, SIDES) ||
	    !table_reaches(table, node->ending, table->totals, table->query->tree_threshold))
		return;
	Writer *out = printer->chain_text;
	struct chain chain = { ending[SIDE_MAIN].weight, out->used, 0 };
	put_text(out, MARGIN);
	put_share(out, table, ending, all);
	for (uint32_t depth = 1; depth <= node->depth; depth++) {
		put_text(out, "\n" MARGIN "    ");
		put_text(out, table_symbol(table,
					   g_array_index(printer->levels, struct level, depth).row)
				      ->shown);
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
	struct amount own[SIDES], all[SIDES];
	first_class(table, table_measure(table, row), own);
	first_class(table, table->totals, all);
	put_text(printer->out, "    ");
	put_share(printer->out, table, own, all);
	put_text(printer->out, " in all\n");
	g_array_sort(printer->chains, compare_chains);
	for_each_in(const struct chain, chain, printer->chains)
		put_bytes(printer->out, printer->chain_text->data + chain->start,
			  chain->end - chain->start);
}

void put_tree(Writer *out, View *view, row_id row)
{
	g_autoptr(GArray) levels = array_of(struct level);
	g_autoptr(GArray) chains = array_of(struct chain);
	g_autoptr(GString) prefix = g_string_new(NULL);
	g_autoptr(Writer) chain_text = writer_new(-1);
	struct tree_printer printer = { out, view->table, levels, prefix, chains, chain_text };
	bool flat = view->table->query->tree == TREE_FLAT;
	paths_walk_row(view->paths, row, flat ? visit_flat : visit_graph, &printer);
	if (chains->len)
		put_chains(&printer, row);
	if (flat ? chains->len : levels->len > 1)
		put_char(out, '\n');
}
