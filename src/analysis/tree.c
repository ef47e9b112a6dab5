#include "analysis/tree.h"

#include "analysis/groups.h"
#include "base/pages.h"
#include "scan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { AHEAD = 16 };       // how many paths ahead the next frame is fetched
enum { FEW_PATHS = 4096 }; // whose frames fit the processor's cache

struct stack {
	size_t first; // in `rows`, leaf first
	uint32_t depth;
	uint32_t code_depth; // without the roots that stand for its owner
	context_id context;
	struct amount amount;
};

// The frames of a stack that a walk has not reached yet.
struct path {
	const row_id *next;
	uint32_t left;
	context_id context;
	struct amount amount;
};

// A node that is yet to be visited.
struct child {
	row_id row;
	uint32_t first, count, depth; // its paths
	uint32_t rank;
	uint64_t start; // slices go in order of time
	bool is_last, is_only;
	double weights[SIDES];
};

struct walk {
	ptrdiff_t step;
	const uint32_t *ranks; // by row; NULL for heaviest first
	double threshold;      // a fraction
	double floor;          // a second threshold, which is always of the total
	bool relative;         // to the parent
	tree_visitor *visit;
	void *data;
};

struct Paths {
	const Table *table;
	GArray *stacks;
	row_id *rows; // from pages_new()
	size_t frame_count, frame_room;
	Groups *by_row;     // the frames at which a row's tree starts; made when first needed
	uint32_t *stack_of; // by frame, for those

	// Working space of a walk.
	GArray *paths, *pending;
	GArray *leaving; // struct leaving_stack; NULL without PART_LABELS
	struct path *spare;
	uint32_t *child_of;             // by row; NO_ID between splits
	Subtotal total, ending, pruned; // of the node at hand
};

static void add_stack(Paths *paths, const struct record *record)
{
	const Rows *rows = paths->table->rows;
	owner_id owner = rows_owner_of(rows, record->head.context);
	row_id *first = paths->rows + paths->frame_count, *next = first;
	rows_of_frames(rows, owner, record, first);
	if (rows_call_themselves(rows))
		next += record->depth;
	// Calls within one file or image are one frame.
	for (uint32_t i = 0; !rows_call_themselves(rows) && i < record->depth; i++) {
		if (!i || first[i] != next[-1])
			*next++ = first[i];
	}
	uint32_t code_depth = (uint32_t)(next - first);
	for (uint32_t i = rows->roots ? rows->roots[owner].count : 0; i--;)
		*next++ = rows->roots[owner].rows[i];
	struct stack stack = { paths->frame_count, (uint32_t)(next - first), code_depth,
			       record->head.context, record->amount };
	paths->frame_count += stack.depth;
	g_array_append_val(paths->stacks, stack);
}

Paths *paths_new(const Table *table)
{
	const Interner *records = scope_records(table->scope);
	Paths *paths = g_new0(Paths, 1);
	paths->table = table;
	paths->stacks = g_array_sized_new(false, false, sizeof(struct stack), records->count + 1);
	size_t most = 0;
	for (struct scan scan = scan_records(table->scope); scan_next(&scan);) {
		const struct roots *roots = table->rows->roots;
		most += scan.record.depth +
			(roots ? roots[rows_owner_of(table->rows, scan.record.head.context)].count
			       : 0);
	}
	// The first place stays free, because a walk towards the leaf steps to just before it.
	paths->frame_room = most + 1;
	paths->rows = pages_new(paths->frame_room * sizeof(row_id));
	paths->frame_count = 1;
	for (struct scan scan = scan_records(table->scope); scan_next(&scan);) {
		if (is_sampled_stack(&scan.record))
			add_stack(paths, &scan.record);
	}
	paths->paths = g_array_sized_new(false, false, sizeof(struct path), 1);
	paths->pending = g_array_sized_new(false, false, sizeof(struct child), 1);
	if (table->scope->query->parts & PART_LABELS)
		paths->leaving = array_of(struct leaving_stack);
	paths->spare = g_new(struct path, paths->stacks->len + 1);
	paths->child_of = ids_new(rows_count(table->rows));
	return paths;
}

void paths_free(Paths *paths)
{
	g_clear_pointer(&paths->by_row, groups_free);
	g_array_unref(paths->stacks);
	g_array_unref(paths->paths);
	g_array_unref(paths->pending);
	g_clear_pointer(&paths->leaving, g_array_unref);
	pages_free(paths->rows, paths->frame_room * sizeof(row_id));
	g_free(paths->stack_of);
	g_free(paths->spare);
	g_free(paths->child_of);
	subtotal_clear(&paths->total);
	subtotal_clear(&paths->ending);
	subtotal_clear(&paths->pruned);
	g_free(paths);
}

uint32_t paths_count_stacks(const Paths *paths)
{
	const Scope *scope = paths->table->scope;
	g_autoptr(Catalog) hashes = catalog_new(sizeof(uint64_t), sizeof(uint64_t));
	catalog_expect(hashes, paths->stacks->len);
	for_each_in(const struct stack, stack, paths->stacks) {
		uint64_t hash =
			XXH3_64bits(paths->rows + stack->first, stack->depth * sizeof(row_id));
		if (is_of_side(scope, stack->context, SIDE_MAIN) ||
		    is_of_side(scope, stack->context, SIDE_BASELINE))
			catalog_add(hashes, &hash);
	}
	return hashes->count;
}

// The order is backwards, because the last one pending is walked first.
static int compare_siblings(const void *left, const void *right, void *by_name)
{
	const struct child *a = left, *b = right;
	int by_weight = COMPARE(a->weights[SIDE_MAIN], b->weights[SIDE_MAIN])
				?: COMPARE(a->weights[SIDE_BASELINE], b->weights[SIDE_BASELINE]);
	return COMPARE(b->start, a->start) ?: (by_name ? 0 : by_weight) ?: COMPARE(b->rank, a->rank);
}

static void add_weight(const Scope *scope, double weights[SIDES], const struct path *path)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (is_of_side(scope, path->context, side))
			weights[side] += path->amount.weight;
	}
}

static void start_sums(Paths *paths)
{
	const Classes *classes = paths->table->scope->classes;
	subtotal_start(&paths->total, classes);
	subtotal_start(&paths->ending, classes);
	subtotal_start(&paths->pruned, classes);
}

static void add_path(const Paths *paths, Subtotal *sum, const struct path *path)
{
	subtotal_add(sum, scope_series(paths->table->scope, path->context), path->amount);
}

// Adds a path that goes no further to a node's `ending` or `pruned`.
static void add_leaving(Paths *paths, Subtotal *sum, const struct path *path)
{
	add_path(paths, sum, path);
	if (paths->leaving)
		g_array_append_vals(paths->leaving,
				    &(struct leaving_stack){ path->context, path->amount }, 1);
}

// Appends a child for each next frame of the parent's paths, and adds up `total` and `ending`.
static void find_children(Paths *paths, const struct walk *walk, const struct child *parent)
{
	const struct path *first = (const struct path *)paths->paths->data + parent->first;
	for (const struct path *path = first; path < first + parent->count; path++) {
		if (path + AHEAD < first + parent->count) {
			prefetch(path[AHEAD].next);
			// Its last frames come soon too, once few paths are left to split.
			if (parent->count < FEW_PATHS && path[AHEAD].left)
				prefetch(path[AHEAD].next + walk->step * (path[AHEAD].left - 1));
		}
		add_path(paths, &paths->total, path);
		if (!path->left) {
			add_leaving(paths, &paths->ending, path);
			continue;
		}
		row_id row = *path->next;
		if (paths->child_of[row] == NO_ID) {
			struct child child = { .row = row,
					       .depth = parent->depth + 1,
					       .start = row_start(paths->table->rows, row),
					       .rank = walk->ranks ? walk->ranks[row]
								   : table_position(paths->table,
										    row) };
			paths->child_of[row] = g_array_append_val(paths->pending, child)->len - 1;
		}
		struct child *child =
			&g_array_index(paths->pending, struct child, paths->child_of[row]);
		child->count++;
		if (!walk->ranks || walk->threshold != 0)
			add_weight(paths->table->scope, child->weights, path);
	}
}

// Sorts the parent's paths by child, and moves each of them one frame on.
static void split_paths(Paths *paths, const struct walk *walk, const struct child *parent,
			struct child *children, unsigned count)
{
	struct path *all = (struct path *)paths->paths->data;
	uint32_t end = parent->first;
	for (struct child *child = children; child < children + count; child++) {
		child->first = end;
		end += child->count;
		child->count = 0;
	}
	// Stacks often have a long way in common, and then there is nothing to sort.
	if (count == 1 && end == parent->first + parent->count) {
		for (struct path *path = all + parent->first; path < all + end; path++) {
			path->next += walk->step;
			path->left--;
		}
		children->count = parent->count;
		paths->child_of[children->row] = NO_ID;
		return;
	}
	memcpy(paths->spare, all + parent->first, parent->count * sizeof *all);
	for (const struct path *path = paths->spare; path < paths->spare + parent->count; path++) {
		if (!path->left)
			continue;
		if (path + AHEAD < paths->spare + parent->count)
			prefetch(path[AHEAD].next);
		struct child *child =
			&g_array_index(paths->pending, struct child, paths->child_of[*path->next]);
		all[child->first + child->count++] =
			(struct path){ path->next + walk->step, path->left - 1, path->context,
				       path->amount };
	}
	for (const struct child *child = children; child < children + count; child++)
		paths->child_of[child->row] = NO_ID;
}

static bool is_walked(const Paths *paths, const struct walk *walk, const struct child *child,
		      struct amounts parent)
{
	const Scope *scope = paths->table->scope;
	struct amounts totals = table_wholes(paths->table),
		       wholes = walk->relative ? parent : totals;
	for (enum side side = 0; side < SIDES && walk->threshold != 0; side++) {
		double whole = side_amount(scope_side(scope, 0, side), wholes).weight;
		double total = side_amount(scope_side(scope, 0, side), totals).weight;
		double weight = child->weights[side];
		if (whole != 0 && weight / whole >= walk->threshold &&
		    (walk->floor == 0 || weight >= walk->floor * total))
			return true;
	}
	return walk->threshold == 0;
}

static void visit_child(Paths *paths, const struct walk *walk, const struct child *parent)
{
	uint32_t before = paths->pending->len;
	start_sums(paths);
	find_children(paths, walk, parent);
	struct amounts total = subtotal_amounts(&paths->total);
	unsigned ending_count = paths->leaving ? paths->leaving->len : 0;
	struct child *children = (struct child *)paths->pending->data + before;
	unsigned count = paths->pending->len - before, kept = 0;
	split_paths(paths, walk, parent, children, count);
	for (unsigned i = 0; i < count; i++) {
		const struct path *first =
			(const struct path *)paths->paths->data + children[i].first;
		if (is_walked(paths, walk, &children[i], total)) {
			children[kept++] = children[i];
			continue;
		}
		for (const struct path *path = first; path < first + children[i].count; path++)
			add_leaving(paths, &paths->pruned, path);
	}
	if (kept > 1)
		qsort_r(children, kept, sizeof *children, compare_siblings, (void *)walk->ranks);
	if (kept) {
		children[0].is_last = true;
		children[0].is_only = kept == 1;
	}
	g_array_set_size(paths->pending, before + kept);
	struct tree_node node = { parent->row,
				  parent->depth,
				  parent->is_last,
				  parent->is_only,
				  total,
				  subtotal_amounts(&paths->ending),
				  subtotal_amounts(&paths->pruned),
				  paths->leaving,
				  ending_count };
	walk->visit(walk->data, &node);
	if (paths->leaving)
		g_array_set_size(paths->leaving, 0);
}

// A short cut for a node with one path, as most are: its descendants need no splitting. This visits
// all of them but the last, and leaves that one in *node.
static void follow_only_path(Paths *paths, const struct walk *walk, struct child *node)
{
	struct path *path = &g_array_index(paths->paths, struct path, node->first);
	start_sums(paths);
	add_path(paths, &paths->total, path);
	struct amounts total = subtotal_amounts(&paths->total);
	struct amounts nothing = subtotal_amounts(&paths->ending);
	struct child child = { .first = node->first, .count = 1, .is_last = true, .is_only = true };
	add_weight(paths->table->scope, child.weights, path);
	if (!is_walked(paths, walk, &child, total))
		return;
	for (; path->left; path->left--, path->next += walk->step) {
		walk->visit(walk->data, &(struct tree_node){ node->row, node->depth, node->is_last,
							     node->is_only, total, nothing, nothing,
							     paths->leaving, 0 });
		child.row = *path->next;
		child.depth = node->depth + 1;
		*node = child;
	}
}

static void walk_paths(Paths *paths, const struct walk *walk)
{
	struct child next = {
		.row = NO_ID, .count = paths->paths->len, .is_last = true, .is_only = true
	};
	for (;;) {
		if (next.count == 1)
			follow_only_path(paths, walk, &next);
		visit_child(paths, walk, &next);
		if (!paths->pending->len)
			return;
		next = g_array_index(paths->pending, struct child, paths->pending->len - 1);
		g_array_set_size(paths->pending, paths->pending->len - 1);
	}
}

struct named_row {
	const char *label;
	uint32_t position;
	row_id row;
};

static int compare_names(const void *left, const void *right, void *unused)
{
	(void)unused;
	const struct named_row *a = left, *b = right;
	return strcmp(a->label, b->label) ?: COMPARE(a->position, b->position);
}

// By row, its place in the order of names.
static uint32_t *rank_by_name(const Table *table)
{
	uint32_t count = rows_count(table->rows), *ranks = ids_new(count);
	g_autofree struct named_row *sorted = g_new(struct named_row, count + 1);
	for (row_id row = 0; row < count; row++)
		sorted[row] = (struct named_row){ row_label(table->rows, row),
						  table_position(table, row), row };
	parallel_sort(table->scope->query->jobs, sorted, count, sizeof *sorted, compare_names,
		      NULL);
	for (uint32_t i = 0; i < count; i++)
		ranks[sorted[i].row] = i;
	return ranks;
}

static bool is_in_table(const Paths *paths, const struct stack *stack)
{
	const Table *table = paths->table;
	const struct query *query = table->scope->query;
	if (!stack->code_depth)
		return !has_any(query->include);
	const row_id *rows = paths->rows + stack->first;
	// -e takes out a function's own samples, while -i may ask for all that passes through it.
	bool any_frame = query->ranks_by_children && has_any(query->include);
	for (uint32_t i = 0; i < (any_frame ? stack->code_depth : 1); i++) {
		if (!row_at(table->rows, rows[i])->excluded)
			return true;
	}
	return false;
}

void paths_walk_all(Paths *paths, double threshold, enum sibling_order order, tree_visitor *visit,
		    void *data)
{
	g_autofree uint32_t *ranks = order == SIBLINGS_BY_NAME ? rank_by_name(paths->table) : NULL;
	g_array_set_size(paths->paths, 0);
	for_each_in(const struct stack, stack, paths->stacks) {
		struct path path = { paths->rows + stack->first + stack->depth - 1, stack->depth,
				     stack->context, stack->amount };
		if (!paths->table->scope->selection->excluded || is_in_table(paths, stack))
			g_array_append_val(paths->paths, path);
	}
	walk_paths(paths, &(struct walk){ -1, ranks, threshold / 100, 0, false, visit, data });
}

// A tree starts at a stack's leaf, or with --children at each function on it. A recursive one
// counts once: from its innermost frame towards the callers, or its outermost towards the callees.
static void index_starts(Paths *paths)
{
	const Table *table = paths->table;
	const struct query *query = table->scope->query;
	g_autofree row_id *starts = ids_new(paths->frame_count);
	g_autofree uint32_t *stamps = g_new0(uint32_t, rows_count(table->rows) + 1);
	paths->stack_of = ids_new(paths->frame_count);
	for (uint32_t id = 0; id < paths->stacks->len; id++) {
		const struct stack *stack = &g_array_index(paths->stacks, struct stack, id);
		uint32_t depth = query->children ? stack->code_depth : MIN(stack->code_depth, 1);
		for (uint32_t i = 0; i < depth; i++) {
			size_t frame = stack->first + (query->tree_from_caller ? depth - 1 - i : i);
			row_id row = paths->rows[frame];
			if (table_shows(table, row) && first_in_stack(&stamps[row], id + 1))
				starts[frame] = row;
			paths->stack_of[frame] = id;
		}
	}
	paths->by_row = groups_new(starts, 1, paths->frame_count, rows_count(table->rows));
}

// Fetches what later members of `by_row` lead to, one step for each distance.
static void fetch_start(const Paths *paths, uint32_t index)
{
	const Groups *by_row = paths->by_row;
	if (index + 2 * AHEAD >= by_row->starts[rows_count(paths->table->rows)])
		return;
	prefetch(&paths->stack_of[by_row->members[index + 2 * AHEAD]]);
	uint32_t frame = by_row->members[index + AHEAD];
	prefetch(&g_array_index(paths->stacks, struct stack, paths->stack_of[frame]));
	prefetch(&paths->rows[frame]);
}

void paths_walk_row(Paths *paths, row_id row, tree_visitor *visit, void *data)
{
	const Table *table = paths->table;
	const struct query *query = table->scope->query;
	bool relative = query->tree == TREE_FRACTAL;
	if (!reaches(table->scope, row_amounts(table->totals, row), table_wholes(table), 0,
		     relative ? query->tree_floor : query->tree_threshold))
		return;
	if (!paths->by_row)
		index_starts(paths);
	g_array_set_size(paths->paths, 0);
	for (uint32_t i = paths->by_row->starts[row]; i < paths->by_row->starts[row + 1]; i++) {
		fetch_start(paths, i);
		size_t frame = paths->by_row->members[i];
		const struct stack *stack =
			&g_array_index(paths->stacks, struct stack, paths->stack_of[frame]);
		// As in perf, caller order without children runs from the outermost caller to the
		// row.
		if (query->tree_from_caller && !query->children)
			frame += stack->depth - 1;
		size_t left = query->tree_from_caller ? frame - stack->first + 1
						      : stack->first + stack->depth - frame;
		struct path path = { paths->rows + frame, (uint32_t)left, stack->context,
				     stack->amount };
		g_array_append_val(paths->paths, path);
	}
	walk_paths(paths, &(struct walk){ query->tree_from_caller ? -1 : 1, NULL,
					  query->tree_threshold / 100, query->tree_floor / 100,
					  relative, visit, data });
}
