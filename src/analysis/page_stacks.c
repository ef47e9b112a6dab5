// Sorting millions of stacks at once would wait for memory at each comparison, and take a copy of
// them all. So a few are sorted first, and cut all into batches. Each batch is sorted within the
// processor's cache, shortly before its turn.
#include "analysis/page_stacks.h"

#include "scan.h"

enum { RECORDS_PER_BATCH = 4096, BATCHES_PER_JOB = 8 };

// A stack as places, outermost first.
struct path {
	const place_id *frames;
	uint32_t depth;
	uint32_t id; // in the table that holds it
};

struct PageStacks {
	const PagePlaces *places;
	const Scope *scope;
	context_id *stands_for; // by context
	uint32_t batch_count;
	Groups *records; // by batch
};

// The result lies in `room`.
static struct path path_of(const PagePlaces *places, const struct record *record, GArray *room)
{
	const Rows *rows = places->table->rows;
	owner_id owner = rows_owner_of(rows, record->head.context);
	uint32_t roots = rows->roots ? rows->roots[owner].count : 0, depth = roots + record->depth;
	if (room->len <= depth)
		g_array_set_size(room, depth + 1);
	place_id *frames = (place_id *)room->data;
	if (!record_is_exported(rows, record))
		return (struct path){ frames, 0, 0 };
	for (uint32_t i = 0; i < roots; i++)
		frames[i] = page_place_in_row(places, rows->roots[owner].rows[i], NO_ID);
	for (uint32_t i = 0; i < record->depth; i++)
		frames[depth - 1 - i] = page_place_of(places, owner, record->frames[i]);
	return (struct path){ frames, depth, 0 };
}

static inline uint32_t shared_depth(struct path a, struct path b, uint32_t known)
{
	for (uint32_t most = MIN(a.depth, b.depth);
	     known < most && a.frames[known] == b.frames[known];)
		known++;
	return known;
}

static inline int compare_after(struct path a, struct path b, uint32_t shared)
{
	return shared < MIN(a.depth, b.depth) ? COMPARE(a.frames[shared], b.frames[shared])
					      : COMPARE(a.depth, b.depth);
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;
	return compare_after(*a, *b, shared_depth(*a, *b, 0));
}

// Returns the struct path of each key, sorted.
static GArray *sorted_paths(const Interner *table)
{
	GArray *paths = g_array_set_size(array_of(struct path), table->count);
	for (uint32_t id = 0; id < table->count; id++)
		g_array_index(paths, struct path, id) =
			(struct path){ interner_key(table, id),
				       (uint32_t)(interner_key_size(table, id) / sizeof(place_id)),
				       id };
	qsort(paths->data, paths->len, sizeof(struct path), compare_paths);
	return paths;
}

static bool is_page_stack(const Scope *scope, const struct record *record)
{
	return is_sampled_stack(record) && scope_series(scope, record->head.context) != NO_ID;
}

// Returns the least path that each batch but the first may hold. They borrow from `table`.
static GArray *choose_bounds(const PageStacks *stacks, Interner *table)
{
	const Interner *records = scope_records(stacks->scope);
	g_autoptr(GArray) room = array_of(place_id);
	for (uint32_t id = RECORDS_PER_BATCH; id < records->count; id += RECORDS_PER_BATCH) {
		struct record record = records_get(records, id);
		if (!is_page_stack(stacks->scope, &record))
			continue;
		struct path path = path_of(stacks->places, &record, room);
		interner_add(table, path.frames, path.depth * sizeof *path.frames);
	}
	return sorted_paths(table);
}

// What the path shares with the bounds on both sides, it shares with all between them.
static uint32_t find_batch(const GArray *bounds, struct path path)
{
	uint32_t low = 0, high = bounds->len, with_low = 0, with_high = 0;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		struct path bound = g_array_index(bounds, struct path, middle);
		uint32_t shared = shared_depth(path, bound, MIN(with_low, with_high));
		if (compare_after(path, bound, shared) < 0) {
			high = middle;
			with_high = shared;
		} else {
			low = middle + 1;
			with_low = shared;
		}
	}
	return low;
}

struct dealing {
	const PageStacks *stacks;
	const GArray *bounds;
	uint32_t *batch_of; // by record; NO_ID if it is no stack of the page
};

static void deal_out_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct dealing *dealing = data;
	const Scope *scope = dealing->stacks->scope;
	g_autoptr(GArray) room = array_of(place_id);
	for (struct scan scan = scan_slice(scope, index, scope_record_slices(scope));
	     scan_next(&scan);) {
		if (is_sampled_stack(&scan.record))
			dealing->batch_of[scan.serial - 1] =
				find_batch(dealing->bounds,
					   path_of(dealing->stacks->places, &scan.record, room));
	}
}

// By context, the one that its portions have.
static context_id *find_alike_contexts(const Scope *scope)
{
	const Profile *profile = scope->profile;
	context_id *stands_for = ids_new(profile->contexts->count);
	g_autofree context_id *firsts = ids_new(profile->contexts->count); // by kind
	g_autoptr(Interner) kinds = interner_new(0);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		stands_for[id] = id;
		if (!scope_compares(scope) || scope_series(scope, id) == NO_ID)
			continue;
		uint32_t kind[] = { scope->classes->first_of_side[scope_series(scope, id)],
				    label_state(profile_context(profile, id)->labels) };
		context_id *first = &firsts[interner_add(kinds, kind, sizeof kind)];
		stands_for[id] = *first = MIN(*first, id);
	}
	return stands_for;
}

PageStacks *page_stacks_new(const PagePlaces *places, bool keeps_stacks)
{
	const Scope *scope = places->table->scope;
	PageStacks *stacks = g_new(PageStacks, 1);
	*stacks = (PageStacks){ places, scope, find_alike_contexts(scope), 0, NULL };
	if (!keeps_stacks)
		return stacks;
	uint32_t count = scope_records(scope)->count, slices = scope_record_slices(scope);
	g_autoptr(Interner) chosen = interner_new(0);
	g_autoptr(GArray) bounds = choose_bounds(stacks, chosen);
	g_autofree uint32_t *batch_of = ids_new(count);
	parallel_for(slices, slices, deal_out_slice, &(struct dealing){ stacks, bounds, batch_of });
	stacks->batch_count = bounds->len + 1;
	stacks->records = groups_new(batch_of, 1, count, stacks->batch_count);
	return stacks;
}

void page_stacks_free(PageStacks *stacks)
{
	g_clear_pointer(&stacks->records, groups_free);
	g_free(stacks->stands_for);
	g_free(stacks);
}

static int compare_contexts(const void *left, const void *right)
{
	return COMPARE(((const struct portion *)left)->context,
		       ((const struct portion *)right)->context);
}

// Sorts portions, adds up those of one context, and returns how many are left.
static uint32_t join_portions(struct portion *portions, uint32_t count)
{
	if (count > 1)
		qsort(portions, count, sizeof *portions, compare_contexts);
	uint32_t last = 0;
	for (uint32_t i = 1; i < count; i++) {
		if (portions[i].context == portions[last].context)
			amount_add(&portions[last].amount, portions[i].amount);
		else
			portions[++last] = portions[i];
	}
	return last + 1;
}

struct batch {
	const PageStacks *stacks;
	uint32_t number;
	Interner *different; // the frames of its stacks
	GArray *sorted;      // struct page_stack, with all frames as added ones
	struct portion *portions;
};

// `by_path` groups the portions by the ids of the paths.
static void list_stacks(struct batch *batch, const Groups *by_path, const struct portion *portions)
{
	g_autoptr(GArray) paths = sorted_paths(batch->different);
	struct portion *next = batch->portions =
		g_new(struct portion, by_path->starts[paths->len] + 1);
	batch->sorted = g_array_set_size(array_of(struct page_stack), paths->len);
	struct page_stack *stack = (struct page_stack *)batch->sorted->data;
	for_each_in(const struct path, path, paths) {
		uint32_t count = group_size(by_path, path->id);
		for (uint32_t i = 0; i < count; i++)
			next[i] = portions[group_members(by_path, path->id)[i]];
		*stack = (struct page_stack){ 0, path->depth, join_portions(next, count),
					      path->frames, next };
		next += stack++->portion_count;
	}
}

static void sort_batch(void *batches, size_t index, unsigned worker)
{
	(void)worker;
	struct batch *batch = (struct batch *)batches + index;
	const PageStacks *stacks = batch->stacks;
	const uint32_t *ids = group_members(stacks->records, batch->number);
	uint32_t count = group_size(stacks->records, batch->number);
	g_autoptr(GArray) room = array_of(place_id);
	g_autofree uint32_t *path_ids = ids_new(count);
	g_autofree struct portion *portions = g_new(struct portion, count + 1);
	interner_expect(batch->different = interner_new(0), count);
	for (uint32_t i = 0; i < count; i++) {
		struct record record =
			records_get_among(scope_records(stacks->scope), ids, count, i);
		struct path path = path_of(stacks->places, &record, room);
		path_ids[i] = interner_add(batch->different, path.frames,
					   path.depth * sizeof *path.frames);
		portions[i] =
			(struct portion){ stacks->stands_for[record.head.context], record.amount };
	}
	g_autoptr(Groups) by_path = groups_new(path_ids, 1, count, batch->different->count);
	list_stacks(batch, by_path, portions);
}

// `last` has the frames of the stack before the batch, and gets those of its last one.
static bool visit_batch(const struct batch *batch, GArray *last, page_stack_visitor *visit,
			void *data)
{
	struct path before = { (const place_id *)last->data, last->len, 0 };
	for_each_in(const struct page_stack, stack, batch->sorted) {
		struct path path = { stack->frames, stack->added, 0 };
		uint32_t shared = shared_depth(before, path, 0);
		if (!visit(data,
			   &(struct page_stack){ shared, path.depth - shared, stack->portion_count,
						 path.frames + shared, stack->portions }))
			return false;
		before = path;
	}
	if (batch->sorted->len)
		g_array_append_vals(g_array_set_size(last, 0), before.frames, before.depth);
	return true;
}

void page_stacks_visit(const PageStacks *stacks, page_stack_visitor *visit, void *data)
{
	uint32_t jobs = scope_record_slices(stacks->scope), most = BATCHES_PER_JOB * jobs;
	g_autofree struct batch *batches = g_new(struct batch, most);
	g_autoptr(GArray) last = array_of(place_id);
	bool goes_on = true;
	for (uint32_t first = 0; goes_on && first < stacks->batch_count; first += most) {
		uint32_t count = MIN(most, stacks->batch_count - first);
		for (uint32_t i = 0; i < count; i++)
			batches[i] = (struct batch){ .stacks = stacks, .number = first + i };
		parallel_for(jobs, count, sort_batch, batches);
		for (const struct batch *batch = batches; batch < batches + count; batch++) {
			goes_on = goes_on && visit_batch(batch, last, visit, data);
			interner_free(batch->different);
			g_array_unref(batch->sorted);
			g_free(batch->portions);
		}
	}
}

static uint32_t record_count(const PageStacks *stacks)
{
	return stacks->records ? stacks->records->starts[stacks->batch_count] : 0;
}

bool page_stacks_are_empty(const PageStacks *stacks)
{
	return !record_count(stacks);
}

static bool count_down(void *left, const struct page_stack *stack)
{
	(void)stack;
	return --*(int64_t *)left >= 0;
}

bool page_stacks_exceed(const PageStacks *stacks, uint32_t count)
{
	int64_t left = count;
	if (record_count(stacks) > count)
		page_stacks_visit(stacks, count_down, &left);
	return left < 0;
}
