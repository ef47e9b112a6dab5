#include "analysis/tree.h"

struct stack {
	size_t first; // in `rows`, leaf first
	uint32_t depth, column;
	struct amount amount;
};

// What is left of a stack on the way down.
struct path {
	const row_id *next;
	uint32_t left, column;
	struct amount amount;
};

struct branch {
	row_id row;
	uint32_t first, count, depth; // its paths
	uint32_t rank;
	bool is_last, is_only;
	double weights[SIDES];
};

struct walk {
	ptrdiff_t step;
	const uint32_t *ranks; // by row; NULL for heaviest first
	double threshold;      // a fraction
	bool relative;         // to the parent
	tree_visitor *visit;
	void *data;
};

struct Paths {
	Table *table;
	GArray *stacks;
	row_id *rows;
	size_t frame_count;
	Groups *by_row;     // the frames at which a row's tree starts; made when first needed
	uint32_t *stack_of; // by frame, for those

	// Working space of a walk.
	GArray *paths, *pending;
	struct path *spare;
	uint32_t *branch_of; // by row; NO_ID between splits
	struct amount *sums;
};

Paths *paths_new(Table *table)
{
	const Interner *records = table->profile->records;
	Paths *paths = g_new0(Paths, 1);
	paths->table = table;
	paths->stacks = array_of(struct stack);
	for (uint32_t id = 0; id < records->count; id++)
		paths->frame_count += records_get(records, id).depth;
	paths->rows = g_new(row_id, paths->frame_count + 1);
	paths->frame_count = 1; // a walk towards the leaf steps to just before it
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		struct stack stack = { paths->frame_count, record.depth,
				       table->column_of[record.head.context], record.amount };
		if (record.head.kind != RECORD_STACK || stack.column == NO_ID ||
		    amount_is_zero(record.amount))
			continue;
		image_id application = table_application(table, record.head.context);
		for (uint32_t i = 0; i < record.depth; i++)
			paths->rows[paths->frame_count++] =
				table_row_of(table, application, record.frames[i]);
		g_array_append_val(paths->stacks, stack);
	}
	paths->paths = g_array_sized_new(false, false, sizeof(struct path), 1);
	paths->pending = g_array_sized_new(false, false, sizeof(struct branch), 1);
	paths->spare = g_new(struct path, paths->stacks->len + 1);
	paths->branch_of = ids_new(table->rows->count);
	paths->sums = g_new(struct amount, 3 * (size_t)table->columns);
	return paths;
}

void paths_free(Paths *paths)
{
	g_clear_pointer(&paths->by_row, groups_free);
	g_array_unref(paths->stacks);
	g_array_unref(paths->paths);
	g_array_unref(paths->pending);
	g_free(paths->rows);
	g_free(paths->stack_of);
	g_free(paths->spare);
	g_free(paths->branch_of);
	g_free(paths->sums);
	g_free(paths);
}

// Backwards, as the last one pending is walked first.
static int compare_branches(const void *left, const void *right, void *by_name)
{
	const struct branch *a = left, *b = right;
	int by_weight = COMPARE(a->weights[SIDE_MAIN], b->weights[SIDE_MAIN])
				?: COMPARE(a->weights[SIDE_BASELINE], b->weights[SIDE_BASELINE]);
	return (by_name ? 0 : by_weight) ?: COMPARE(b->rank, a->rank);
}

static void add_weight(const Table *table, double weights[SIDES], const struct path *path)
{
	if (path->column == 0 || path->column == table->class_count)
		weights[path->column != 0] += path->amount.weight;
}

// Appends a branch for each next frame of the parent's paths, and adds up `total` and `ending`.
static void find_branches(Paths *paths, const struct walk *walk, const struct branch *parent,
			  struct amount *total, struct amount *ending)
{
	const struct path *first = (const struct path *)paths->paths->data + parent->first;
	for (const struct path *path = first; path < first + parent->count; path++) {
		amount_add(&total[path->column], path->amount);
		if (!path->left) {
			amount_add(&ending[path->column], path->amount);
			continue;
		}
		row_id row = *path->next;
		if (paths->branch_of[row] == NO_ID) {
			struct branch branch = { .row = row,
						 .depth = parent->depth + 1,
						 .rank = walk->ranks ? walk->ranks[row]
								     : table_position(paths->table,
										      row) };
			paths->branch_of[row] = g_array_append_val(paths->pending, branch)->len - 1;
		}
		struct branch *branch =
			&g_array_index(paths->pending, struct branch, paths->branch_of[row]);
		branch->count++;
		add_weight(paths->table, branch->weights, path);
	}
}

// Moves each path one frame on, into the stretch of its branch.
static void deal_paths(Paths *paths, const struct walk *walk, const struct branch *parent,
		       struct branch *branches, unsigned count)
{
	struct path *all = (struct path *)paths->paths->data;
	uint32_t end = parent->first;
	for (struct branch *branch = branches; branch < branches + count; branch++) {
		branch->first = end;
		end += branch->count;
		branch->count = 0;
	}
	memcpy(paths->spare, all + parent->first, parent->count * sizeof *all);
	for (const struct path *path = paths->spare; path < paths->spare + parent->count; path++) {
		if (!path->left)
			continue;
		struct branch *branch = &g_array_index(paths->pending, struct branch,
						       paths->branch_of[*path->next]);
		all[branch->first + branch->count++] =
			(struct path){ path->next + walk->step, path->left - 1, path->column,
				       path->amount };
	}
	for (const struct branch *branch = branches; branch < branches + count; branch++)
		paths->branch_of[branch->row] = NO_ID;
}

static bool reaches(const Paths *paths, const struct walk *walk, const struct branch *branch,
		    const struct amount *parent)
{
	const Table *table = paths->table;
	const struct amount *wholes = walk->relative ? parent : table->totals;
	uint32_t base = table_compares(table) ? table->class_count : 0;
	return walk->threshold == 0 ||
	       share_of((struct amount){ 0, branch->weights[SIDE_MAIN] }, wholes[0]) >=
		       walk->threshold ||
	       share_of((struct amount){ 0, branch->weights[SIDE_BASELINE] }, wholes[base]) >=
		       walk->threshold;
}

static void visit_branch(Paths *paths, const struct walk *walk, const struct branch *parent)
{
	uint32_t columns = paths->table->columns, before = paths->pending->len;
	struct amount *total = paths->sums, *ending = total + columns, *pruned = ending + columns;
	memset(paths->sums, 0, 3 * (size_t)columns * sizeof *total);
	find_branches(paths, walk, parent, total, ending);
	struct branch *branches = (struct branch *)paths->pending->data + before;
	unsigned count = paths->pending->len - before, kept = 0;
	deal_paths(paths, walk, parent, branches, count);
	for (unsigned i = 0; i < count; i++) {
		const struct path *first =
			(const struct path *)paths->paths->data + branches[i].first;
		if (reaches(paths, walk, &branches[i], total)) {
			branches[kept++] = branches[i];
			continue;
		}
		for (const struct path *path = first; path < first + branches[i].count; path++)
			amount_add(&pruned[path->column], path->amount);
	}
	if (kept > 1)
		qsort_r(branches, kept, sizeof *branches, compare_branches, (void *)walk->ranks);
	if (kept) {
		branches[0].is_last = true;
		branches[0].is_only = kept == 1;
	}
	g_array_set_size(paths->pending, before + kept);
	struct tree_node node = { parent->row, parent->depth, parent->is_last, parent->is_only,
				  total,       ending,        pruned };
	walk->visit(walk->data, &node);
}

static void walk_paths(Paths *paths, const struct walk *walk)
{
	struct branch next = {
		.row = NO_ID, .count = paths->paths->len, .is_last = true, .is_only = true
	};
	for (;;) {
		visit_branch(paths, walk, &next);
		if (!paths->pending->len)
			return;
		next = g_array_index(paths->pending, struct branch, paths->pending->len - 1);
		g_array_set_size(paths->pending, paths->pending->len - 1);
	}
}

static int compare_names(const void *left, const void *right, void *data)
{
	const Table *table = data;
	row_id a = *(const row_id *)left, b = *(const row_id *)right;
	return strcmp(table_symbol(table, a)->shown, table_symbol(table, b)->shown)
		       ?: COMPARE(table_position(table, a), table_position(table, b));
}

void paths_walk_all(Paths *paths, double threshold, tree_visitor *visit, void *data)
{
	Table *table = paths->table;
	uint32_t count = table->rows->count;
	g_autofree row_id *sorted = g_memdup2(table->order->data, count * sizeof *sorted);
	g_autofree uint32_t *ranks = ids_new(count);
	if (count)
		qsort_r(sorted, count, sizeof *sorted, compare_names, table);
	for (uint32_t i = 0; i < count; i++)
		ranks[sorted[i]] = i;
	g_array_set_size(paths->paths, 0);
	for_each_in(const struct stack, stack, paths->stacks) {
		struct path path = { paths->rows + stack->first + stack->depth - 1, stack->depth,
				     stack->column, stack->amount };
		if (stack->depth ? !table_row(table, paths->rows[stack->first])->excluded
				 : !amount_is_zero(table->unlisted[stack->column]))
			g_array_append_val(paths->paths, path);
	}
	walk_paths(paths, &(struct walk){ -1, ranks, threshold / 100, false, visit, data });
}

// A tree starts at a stack's leaf, or with --children at each function on it. A recursive one
// counts once: from its innermost frame towards the callers, or its outermost towards the callees.
static void index_starts(Paths *paths)
{
	const Table *table = paths->table;
	const struct query *query = table->query;
	g_autofree row_id *starts = ids_new(paths->frame_count);
	g_autofree uint32_t *stamps = ids_new(table->rows->count);
	g_autofree bool *shown = g_new0(bool, table->rows->count + 1);
	for_each_in(const row_id, row, table->shown)
		shown[*row] = true;
	paths->stack_of = ids_new(paths->frame_count);
	for (uint32_t id = 0; id < paths->stacks->len; id++) {
		const struct stack *stack = &g_array_index(paths->stacks, struct stack, id);
		uint32_t depth = query->children ? stack->depth : MIN(stack->depth, 1);
		for (uint32_t i = 0; i < depth; i++) {
			size_t frame = stack->first + (query->tree_from_caller ? depth - 1 - i : i);
			row_id row = paths->rows[frame];
			if (shown[row] && stamps[row] != id)
				starts[frame] = row;
			stamps[row] = paths->stack_of[frame] = id;
		}
	}
	paths->by_row = groups_new(starts, 1, paths->frame_count, table->rows->count);
}

void paths_walk_row(Paths *paths, row_id row, tree_visitor *visit, void *data)
{
	const Table *table = paths->table;
	const struct query *query = table->query;
	bool relative = query->tree == TREE_FRACTAL;
	if (!relative &&
	    !table_reaches(table, table_measure(table, row), table->totals, query->tree_threshold))
		return;
	if (!paths->by_row)
		index_starts(paths);
	g_array_set_size(paths->paths, 0);
	for (uint32_t i = paths->by_row->starts[row]; i < paths->by_row->starts[row + 1]; i++) {
		size_t frame = paths->by_row->members[i];
		const struct stack *stack =
			&g_array_index(paths->stacks, struct stack, paths->stack_of[frame]);
		// As in perf, caller order without children runs from the outermost caller to the
		// row.
		if (query->tree_from_caller && !query->children)
			frame += stack->depth - 1;
		size_t left = query->tree_from_caller ? frame - stack->first + 1
						      : stack->first + stack->depth - frame;
		struct path path = { paths->rows + frame, (uint32_t)left, stack->column,
				     stack->amount };
		g_array_append_val(paths->paths, path);
	}
	walk_paths(paths, &(struct walk){ query->tree_from_caller ? -1 : 1, NULL,
					  query->tree_threshold / 100, relative, visit, data });
}
