#include "analysis/top_down.h"

struct building {
	const Table *table;
	TopDown *tree;
	bool parent_is_whole; // no stack ends in the last node, or is cut off below it
};

static void add_node(void *data, const struct tree_node *visited)
{
	struct building *building = data;
	TopDown *tree = building->tree;
	if (visited->depth) {
		// An only child is visited right after its parent.
		struct top_down_node node = { visited->row, visited->depth - 1, visited->is_last,
					      visited->depth > 1 && visited->is_only &&
						      building->parent_is_whole };
		sums_add_all(tree->self, tree->nodes->len, visited->ending);
		sums_add_all(tree->children, tree->nodes->len, visited->total);
		g_array_append_val(tree->nodes, node);
	}
	tree->pruned += figure_share(table_measure(building->table, visited->pruned, 0).now);
	building->parent_is_whole =
		amounts_are_zero(visited->ending) && amounts_are_zero(visited->pruned);
}

TopDown *top_down_new(const Table *table, Paths *paths, GError **error)
{
	const Scope *scope = table->scope;
	TopDown *tree = g_new(TopDown, 1);
	*tree = (TopDown){ array_of(struct top_down_node),
			   sums_new(scope->classes->series_count, 0),
			   sums_new(scope->classes->series_count, 0),
			   0,
			   table->totals->of_self,
			   table->totals->of_self };
	paths_walk_all(paths, scope->query->tree_threshold, HEAVIEST_FIRST, add_node,
		       &(struct building){ table, tree, false });
	uint32_t count = tree->nodes->len;
	sums_finish(tree->self, count);
	sums_finish(tree->children, count);
	tree->of_self.count = tree->of_children.count = count;
	tree->of_children.weight = sums_total_weight(tree->children, count);
	if (!scope_check_size(scope, count, error))
		g_clear_pointer(&tree, top_down_free);
	return tree;
}

void top_down_free(TopDown *tree)
{
	g_array_unref(tree->nodes);
	sums_free(tree->self);
	sums_free(tree->children);
	g_free(tree);
}
