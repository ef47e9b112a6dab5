// Sorting millions of stacks at once would wait for memory at each comparison. So a few of them are
// sorted first, and cut all into batches. Each batch is then sorted within the processor's cache.
#include "analysis/page_stacks.h"

#include "scan.h"

enum { RECORDS_PER_BATCH = 4096 };

// A stack as places, outermost first.
struct path {
	const place_id *frames;
	uint32_t depth;
	uint32_t id; // in the table that holds it
};

struct stack_sizes {
	uint32_t shared, added, portion_count;
};

struct batch {
	uint32_t count;
	struct stack_sizes *sizes;
	place_id *frames;
	struct portion *portions;
	struct path last; // the whole of its last stack
};

struct sorting {
	const PagePlaces *places;
	const Scope *scope;
	context_id *stands_for; // by context
	GArray *bounds;         // struct path: the least that each batch but the first may hold
	uint32_t *batch_of;     // by record; NO_ID if it is no stack of the page
	Groups *records;        // by batch
	PageStacks *stacks;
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

// The bounds borrow from `table`.
static GArray *choose_bounds(const struct sorting *sorting, Interner *table)
{
	const Interner *records = scope_records(sorting->scope);
	g_autoptr(GArray) room = array_of(place_id);
	for (uint32_t id = RECORDS_PER_BATCH; id < records->count; id += RECORDS_PER_BATCH) {
		struct record record = records_get(records, id);
		if (!is_page_stack(sorting->scope, &record))
			continue;
		struct path path = path_of(sorting->places, &record, room);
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

static void deal_out_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct sorting *sorting = data;
	g_autoptr(GArray) room = array_of(place_id);
	for (struct scan scan =
		     scan_slice(sorting->scope, index, scope_record_slices(sorting->scope));
	     scan_next(&scan);) {
		if (is_sampled_stack(&scan.record))
			sorting->batch_of[scan.serial - 1] = find_batch(
				sorting->bounds, path_of(sorting->places, &scan.record, room));
	}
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

// `by_path` groups the portions by the ids of the paths. There are thousands of batches, so each
// takes no more room than it needs.
static struct batch *batch_new(const GArray *paths, const Groups *by_path,
			       const struct portion *portions)
{
	struct stack_sizes *sizes = g_new(struct stack_sizes, paths->len + 1), *next = sizes;
	g_autoptr(Writer) frames = writer_new(-1);
	g_autofree struct portion *joined = g_new(struct portion, by_path->starts[paths->len] + 1);
	struct portion *end = joined;
	struct path last = { 0 };
	for_each_in(const struct path, path, paths) {
		uint32_t shared = shared_depth(last, *path, 0),
			 count = group_size(by_path, path->id);
		put_bytes(frames, path->frames + shared, (path->depth - shared) * sizeof(place_id));
		for (uint32_t i = 0; i < count; i++)
			end[i] = portions[group_members(by_path, path->id)[i]];
		*next = (struct stack_sizes){ shared, path->depth - shared,
					      join_portions(end, count) };
		end += next++->portion_count;
		last = *path;
	}
	// One more item keeps an empty array from being NULL.
	put_bytes(frames, &(place_id){ 0 }, sizeof(place_id));
	last.frames = g_memdup2(last.frames, last.depth * sizeof(place_id));
	struct batch batch = { paths->len, sizes, g_memdup2(frames->data, frames->used),
			       g_memdup2(joined, (size_t)(end - joined) * sizeof *joined), last };
	return g_memdup2(&batch, sizeof batch);
}

static void batch_free(void *data)
{
	struct batch *batch = data;
	g_free(batch->sizes);
	g_free(batch->frames);
	g_free(batch->portions);
	g_free((place_id *)batch->last.frames);
	g_free(batch);
}

static void sort_batch(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct sorting *sorting = data;
	const Interner *records = scope_records(sorting->scope);
	const uint32_t *ids = group_members(sorting->records, (uint32_t)index);
	uint32_t count = group_size(sorting->records, (uint32_t)index);
	g_autoptr(Interner) different = interner_new(0);
	g_autoptr(GArray) room = array_of(place_id);
	g_autofree uint32_t *path_ids = ids_new(count);
	g_autofree struct portion *portions = g_new(struct portion, count + 1);
	interner_expect(different, count);
	for (uint32_t i = 0; i < count; i++) {
		struct record record = records_get_among(records, ids, count, i);
		struct path path = path_of(sorting->places, &record, room);
		path_ids[i] =
			interner_add(different, path.frames, path.depth * sizeof *path.frames);
		portions[i] =
			(struct portion){ sorting->stands_for[record.head.context], record.amount };
	}
	g_autoptr(GArray) paths = sorted_paths(different);
	g_autoptr(Groups) by_path = groups_new(path_ids, 1, count, different->count);
	sorting->stacks->batches->pdata[index] = batch_new(paths, by_path, portions);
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
	*stacks = (PageStacks){ g_ptr_array_new_with_free_func(batch_free), 0 };
	if (!keeps_stacks)
		return stacks;
	uint32_t count = scope_records(scope)->count, slices = scope_record_slices(scope);
	g_autofree context_id *stands_for = find_alike_contexts(scope);
	struct sorting sorting = { places, scope, stands_for, .batch_of = ids_new(count),
				   .stacks = stacks };
	g_autoptr(Interner) chosen = interner_new(0);
	g_autoptr(GArray) bounds = sorting.bounds = choose_bounds(&sorting, chosen);
	parallel_for(slices, slices, deal_out_slice, &sorting);
	g_autoptr(Groups) records = sorting.records =
		groups_new(sorting.batch_of, 1, count, bounds->len + 1);
	g_free(sorting.batch_of);
	g_ptr_array_set_size(stacks->batches, (int)bounds->len + 1);
	parallel_for(slices, stacks->batches->len, sort_batch, &sorting);
	for_each_pointer(const struct batch, batch, stacks->batches)
		stacks->count += batch->count;
	return stacks;
}

void page_stacks_free(PageStacks *stacks)
{
	g_ptr_array_unref(stacks->batches);
	g_free(stacks);
}

void page_stacks_visit(const PageStacks *stacks,
		       void (*visit)(void *data, const struct page_stack *stack), void *data)
{
	struct path last = { 0 };
	for_each_pointer(const struct batch, batch, stacks->batches) {
		const place_id *frames = batch->frames;
		const struct portion *portions = batch->portions;
		for (const struct stack_sizes *sizes = batch->sizes;
		     sizes < batch->sizes + batch->count; sizes++) {
			// Where batches meet must not show, as it depends on the order of records.
			uint32_t more =
				shared_depth(last, (struct path){ frames, sizes->added, 0 }, 0);
			visit(data, &(struct page_stack){ sizes->shared + more, sizes->added - more,
							  sizes->portion_count, frames + more,
							  portions });
			frames += sizes->added;
			portions += sizes->portion_count;
			last.depth = 0;
		}
		if (batch->count)
			last = batch->last;
	}
}
