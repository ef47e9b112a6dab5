// "outer;inner;leaf VALUE" for the first class; in a comparison, "... BEFORE AFTER".
#include "labels.h"

struct folder {
	Writer *out;
	const Table *table;
	Writer *stack;
	GArray *ends;         // of each depth's name in `stack`
	const Writer *names;  // with ":" for ";"
	const size_t *starts; // of each row's name, and one more
};

static void put_stack(const struct folder *folder, const char *last, const struct amount *amounts)
{
	const Table *table = folder->table;
	uint32_t base = table->columns - table->class_count;
	if (amount_is_zero(amounts[0]) && amount_is_zero(amounts[base]))
		return;
	put_bytes(folder->out, folder->stack->data, folder->stack->used);
	if (last) {
		put_text(folder->out, folder->stack->used ? ";" : "");
		put_text(folder->out, last);
	}
	if (base) {
		put_char(folder->out, ' ');
		put_number(folder->out, plain_value(table, base, amounts[base]));
	}
	put_char(folder->out, ' ');
	put_number(folder->out, plain_value(table, 0, amounts[0]));
	put_char(folder->out, '\n');
}

static void visit(void *data, const struct tree_node *node)
{
	struct folder *folder = data;
	if (node->depth >= folder->ends->len)
		g_array_set_size(folder->ends, node->depth + 1);
	size_t *ends = (size_t *)folder->ends->data;
	if (node->depth) {
		folder->stack->used = ends[node->depth - 1];
		if (node->depth > 1)
			put_char(folder->stack, ';');
		size_t start = folder->starts[node->row];
		put_bytes(folder->stack, folder->names->data + start,
			  folder->starts[node->row + 1] - start);
		ends[node->depth] = folder->stack->used;
	}
	put_stack(folder, node->depth ? NULL : UNLISTED_FRAME, node->ending);
	put_stack(folder, PRUNED_FRAME, node->pruned);
}

void write_folded(Writer *out, View *view, const struct style *style)
{
	(void)style;
	const Table *table = view->table;
	g_autoptr(Writer) stack = writer_new(-1);
	g_autoptr(GArray) ends = array_of(size_t);
	g_autoptr(Writer) names = writer_new(-1);
	g_autofree size_t *starts = g_new0(size_t, (size_t)table->rows->count + 1);
	for (row_id row = 0; row < table->rows->count; row++) {
		put_text(names, table_symbol(table, row)->shown);
		starts[row + 1] = names->used;
	}
	put_char(names, '\0');
	g_strdelimit(names->data, ";", ':');
	paths_walk_all(view->paths, table->query->threshold, visit,
		       &(struct folder){ out, table, stack, ends, names, starts });
}
