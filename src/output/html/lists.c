#include "lists.h"

#include "analysis/lines.h"
#include "packing.h"
#include "page.h"

// Amounts that had to be copied, because they were valid only while they were visited.
struct kept {
	const Table *table;
	Sums *sums;
};

static struct measure kept_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct kept *kept = items;
	return table_measure(kept->table, sums_of(kept->sums, index), class);
}

struct calls {
	const View *view;
	GArray *amounts, *owners; // by line; an owner is the position of the block's row
	Sums *wholes;             // by position
};

static struct measure call_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct calls *calls = items;
	const Table *table = calls->view->table;
	struct line line = {
		.kind = LINE_CALLEE,
		.parts = g_array_index(calls->amounts, struct amounts, index),
		.wholes = sums_of(calls->wholes, g_array_index(calls->owners, uint32_t, index)),
	};
	struct measure measure = line_figures(calls->view, &line, class).self;
	measure.base.unlisted = measure.base.weight == 0 && is_cut(table, class, SIDE_BASELINE);
	measure.change.marked &= !measure.base.unlisted;
	return measure;
}

void pack_calls(Writer *out, const char *name, const View *view, enum direction direction)
{
	const Table *table = view->table;
	const Scope *scope = view->scope;
	const GArray *all = table->ordering->all;
	g_autoptr(GArray) amounts = array_of(struct amounts);
	g_autoptr(GArray) owners = array_of(uint32_t);
	g_autoptr(GArray) targets = array_of(uint32_t);
	g_autoptr(Sums) wholes = sums_new(scope->classes->series_count, all->len);
	g_auto(CallBlock) block = { 0 };
	pack_open(out, name, '{');
	pack_open(out, "counts", '[');
	for (uint32_t position = 0; position < all->len; position++) {
		callgraph_block(view->graph, g_array_index(all, row_id, position), &block);
		pack_number(out, NULL, block.lines[direction]->len);
		sums_add_all(wholes, position,
			     scope->query->global_percent
				     ? table_wholes(table)
				     : scope_amounts(scope, block.totals[direction]));
		for_each_in(const struct call_line, line, block.lines[direction]) {
			uint32_t target = line->is_self ? NO_ID : table_position(table, line->row);
			g_array_append_val(targets, target);
			g_array_append_val(amounts, line->amounts);
			g_array_append_val(owners, position);
		}
	}
	pack_close(out, ']');
	sums_finish(wholes, all->len);
	pack_ids(out, "targets", targets);
	pack_figures(out, "figures", scope, targets->len, call_measure,
		     &(struct calls){ view, amounts, owners, wholes });
	pack_figures(out, "wholes", scope, all->len, kept_measure, &(struct kept){ table, wholes });
	pack_close(out, '}');
}

struct chosen_links {
	const Links *links;
	const Table *table; // that they lead to
	GArray *ids;
};

static struct measure chosen_measure(const void *items, uint32_t index, uint32_t class)
{
	const struct chosen_links *chosen = items;
	return link_measure(chosen->links, g_array_index(chosen->ids, uint32_t, index), class);
}

static uint32_t target_of(const struct chosen_links *chosen, uint32_t id)
{
	return table_position(chosen->table, link_at(chosen->links, id)->to);
}

static int compare_targets(const void *left, const void *right, void *chosen)
{
	return COMPARE(target_of(chosen, *(const uint32_t *)left),
		       target_of(chosen, *(const uint32_t *)right));
}

void pack_links(Writer *out, const char *name, const View *view, const Links *links,
		const GArray *rows)
{
	g_autoptr(GArray) ids = array_of(uint32_t);
	struct chosen_links chosen = { links, view->table, ids };
	pack_open(out, name, '{');
	pack_open(out, "counts", '[');
	for_each_in(const row_id, row, rows) {
		uint32_t count = group_size(links->by_from, *row), first = ids->len;
		pack_number(out, NULL, count);
		g_array_append_vals(ids, group_members(links->by_from, *row), count);
		// Their ids depend on how threads were scheduled, and the page must not.
		qsort_r((uint32_t *)ids->data + first, count, sizeof(uint32_t), compare_targets,
			&chosen);
	}
	pack_close(out, ']');
	pack_open(out, "targets", '[');
	for_each_in(const uint32_t, id, ids)
		pack_number(out, NULL, target_of(&chosen, *id));
	pack_close(out, ']');
	pack_figures(out, "figures", view->scope, ids->len, chosen_measure, &chosen);
	pack_close(out, '}');
}

struct stacks {
	struct kept kept;
	GArray *shared, *added, *frames;
	GArray *path;    // the frames down to the node that is visited
	uint32_t common; // how many of them the last stack had too
};

static void add_stack(struct stacks *stacks, uint32_t depth, struct amounts amounts)
{
	if (amounts_are_zero(amounts))
		return;
	uint32_t added = depth - stacks->common;
	sums_add_all(stacks->kept.sums, stacks->shared->len, amounts);
	g_array_append_val(stacks->shared, stacks->common);
	g_array_append_val(stacks->added, added);
	g_array_append_vals(stacks->frames, (uint32_t *)stacks->path->data + stacks->common, added);
	stacks->common = depth;
}

static void visit(void *data, const struct tree_node *node)
{
	struct stacks *stacks = data;
	uint32_t *path = (uint32_t *)g_array_set_size(stacks->path, node->depth + 1)->data;
	if (node->depth) {
		path[node->depth - 1] = table_position(stacks->kept.table, node->row);
		stacks->common = MIN(stacks->common, node->depth - 1);
	}
	add_stack(stacks, node->depth, node->ending);
	path[node->depth] = NO_ID;
	add_stack(stacks, node->depth + 1, node->pruned);
}

void pack_stacks(Writer *out, const View *view)
{
	const Scope *scope = view->scope;
	g_autoptr(Sums) sums = sums_new(scope->classes->series_count, 1);
	g_autoptr(GArray) shared = array_of(uint32_t);
	g_autoptr(GArray) added = array_of(uint32_t);
	g_autoptr(GArray) frames = array_of(uint32_t);
	g_autoptr(GArray) path = array_of(uint32_t);
	struct stacks stacks = { { view->table, sums }, shared, added, frames, path, 0 };
	if (view->paths)
		paths_walk_all(view->paths, scope->query->threshold, SIBLINGS_BY_NAME, visit,
			       &stacks);
	sums_finish(sums, shared->len);
	pack_open(out, "stacks", '{');
	pack_ids(out, "shared", shared);
	pack_ids(out, "added", added);
	pack_ids(out, "frames", frames);
	pack_figures(out, "figures", scope, shared->len, kept_measure, &stacks.kept);
	pack_close(out, '}');
}
