#include "analysis/ordering.h"

#include "pasted.h"

#include <math.h>

enum { ROWS_WORTH_A_THREAD = 4096 };

// What comparing two rows needs most often, side by side in memory.
struct sortable {
	uint64_t start; // of its slice, if rows go in order of time
	double prominence;
	uint32_t rank, image, application; // the last two as places in the order of names
	const char *label;
};

struct sorting {
	const Rows *rows;
	const struct query *query;
	const struct sortable *sortables; // by row
	enum sort_key keys[2 * SORT_KEYS];
	unsigned count;
};

static const char *file_name(const struct query *query, const char *path)
{
	if (!path)
		return "";
	return query->long_filenames ? path : base_name(path);
}

static int compare_images(const void *left, const void *right, void *data)
{
	const Scope *scope = data;
	const char *a = profile_image(scope->profile, *(const image_id *)left)->path;
	const char *b = profile_image(scope->profile, *(const image_id *)right)->path;
	// XML groups its rows by image, so there namesakes must not mingle.
	int by_name = strcmp(file_name(scope->query, a), file_name(scope->query, b));
	return !by_name && scope->query->parts & PART_NESTED ? strcmp(a, b) : by_name;
}

// By image, its place in the order of names. Equal names share a place.
static uint32_t *image_places(const Scope *scope)
{
	uint32_t count = scope->profile->images->count, *places = ids_new(count);
	g_autofree image_id *sorted = ids_in_order(count);
	qsort_r(sorted, count, sizeof *sorted, compare_images, (void *)scope);
	for (uint32_t i = 0; i < count; i++)
		places[sorted[i]] = i && !compare_images(&sorted[i - 1], &sorted[i], (void *)scope)
					    ? places[sorted[i - 1]]
					    : i;
	return places;
}

static int compare_by(const struct sorting *sorting, enum sort_key key, row_id left, row_id right)
{
	const struct sortable *a = &sorting->sortables[left], *b = &sorting->sortables[right];
	if (key == SORT_SAMPLE)
		return COMPARE(a->start, b->start) ?: COMPARE(b->prominence, a->prominence) ?: COMPARE(a->rank, b->rank);
	if (key == SORT_IMAGE)
		return COMPARE(a->image, b->image);
	if (key == SORT_APP)
		return COMPARE(a->application, b->application);
	if (key == SORT_SYMBOL)
		return strcmp(a->label, b->label);
	struct row_names x = row_names(sorting->rows, left), y = row_names(sorting->rows, right);
	if (key == SORT_VMA)
		return COMPARE(x.address, y.address);
	return strcmp(file_name(sorting->query, x.line.file),
		      file_name(sorting->query, y.line.file))
		       ?: COMPARE(x.line.number, y.line.number);
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct sorting *sorting = data;
	row_id a = *(const row_id *)left, b = *(const row_id *)right;
	for (unsigned i = 0; i < sorting->count; i++) {
		int order = compare_by(sorting, sorting->keys[i], a, b);
		if (order)
			return sorting->query->reverse ? -order : order;
	}
	// Row ids depend on how threads were scheduled, so rows that read the same go by other ids.
	const struct row *x = row_at(sorting->rows, a), *y = row_at(sorting->rows, b);
	return COMPARE(x->key.symbol, y->key.symbol) ?: COMPARE(x->key.application, y->key.application)
		?: COMPARE(x->key.owner, y->key.owner) ?: COMPARE(x->location, y->location);
}

double row_prominence(const Totals *totals, row_id row)
{
	const Scope *scope = totals->rows->scope;
	if (scope->query->comparison == COMPARE_NONE)
		return side_weight(scope_side(scope, 0, SIDE_MAIN), row_amounts(totals, row));
	const struct yardstick *yardstick = &totals->of_self;
	struct measure measure =
		untested_measure(yardstick, row_amounts(totals, row), yardstick->totals, 0);
	if (scope->query->comparison == COMPARE_BASELINE)
		return fabs(measure.change.growth);
	if (row_sides(totals, row) >> SIDE_MAIN & 1)
		return measure.now.weight;
	// Between braces, a row that is gone shows its old count, and sorts by it.
	struct amount total = side_amount(scope_side(scope, 0, SIDE_MAIN), yardstick->totals);
	return (double)measure.base.samples *
	       (total.samples ? total.weight / (double)total.samples : 1);
}

struct gathering {
	const Totals *totals;
	const uint32_t *places; // by image
	unsigned slices;
	struct sortable *all;
};

static void gather_slice(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct gathering *gathering = data;
	const Rows *rows = gathering->totals->rows;
	struct slice slice = slice_of(rows_count(rows), index, gathering->slices);
	for (row_id id = slice.start; id < slice.end; id++) {
		const struct row_key *key = &row_at(rows, id)->key;
		image_id application = key->application == NO_ID ? key->image : key->application;
		gathering->all[id] = (struct sortable){
			rows->scope->query->sort_count ? 0 : row_start(rows, id),
			row_prominence(gathering->totals, id),
			stated_rank(rows, id),
			key->image == NO_ID ? NO_ID : gathering->places[key->image],
			application == NO_ID ? NO_ID : gathering->places[application],
			row_names(rows, id).shown ?: row_label(rows, id)
		};
	}
}

static void sort_rows(Ordering *ordering, const Totals *totals)
{
	const Rows *rows = totals->rows;
	const struct query *query = rows->scope->query;
	struct sorting sorting = { .rows = rows, .query = query };
	for (unsigned i = 0; i < query->sort_count; i++)
		sorting.keys[sorting.count++] = query->sort[i];
	for (enum sort_key key = 0; key < SORT_KEYS; key++)
		sorting.keys[sorting.count++] = key;

	uint32_t count = rows_count(rows);
	g_autofree uint32_t *places = image_places(rows->scope);
	g_autofree struct sortable *sortables = g_new(struct sortable, count + 1);
	unsigned slices = slices_for(query->jobs, count, ROWS_WORTH_A_THREAD);
	parallel_for(slices, slices, gather_slice,
		     &(struct gathering){ totals, places, slices, sortables });
	sorting.sortables = sortables;
	row_id *all = (row_id *)g_array_set_size(ordering->all, count)->data;
	for (row_id id = 0; id < count; id++)
		all[id] = id;
	parallel_sort(query->jobs, all, count, sizeof *all, compare_rows, &sorting);
	for (uint32_t i = 0; i < count; i++)
		ordering->positions[all[i]] = i;
}

static bool passes_threshold(const Totals *totals, row_id row)
{
	const Scope *scope = totals->rows->scope;
	const struct query *query = scope->query;
	if (query->threshold == 0)
		return true;
	struct amounts parts = row_amounts(totals, row), wholes = totals->of_self.totals;
	if (query->comparison == COMPARE_BRACES) {
		double relative =
			untested_measure(&totals->of_self, parts, wholes, 0).change.relative;
		return row_sides(totals, row) != (1 << SIDE_MAIN | 1 << SIDE_BASELINE) ||
		       fabs(relative) >= query->threshold;
	}
	// As in opreport, only the list of symbols looks at more than the first class.
	bool first_only = query->view == VIEW_CALLGRAPH || query->view == VIEW_SUMMARY;
	for (uint32_t class = 0; class < (first_only ? 1 : scope->classes->count); ++class) {
		if (reaches(scope, parts, wholes, class, query->threshold))
			return true;
	}
	return false;
}

Ordering *ordering_new(const Totals *totals)
{
	uint32_t count = rows_count(totals->rows);
	Ordering *ordering = g_new(Ordering, 1);
	*ordering = (Ordering){ array_of(row_id), ids_new(count), array_of(row_id),
				g_new(bool, count + 1) };
	sort_rows(ordering, totals);
	for (row_id row = 0; row < count; row++)
		ordering->is_shown[row] = !row_at(totals->rows, row)->excluded &&
					  row_sides(totals, row) && passes_threshold(totals, row);
	for_each_in(const row_id, row, ordering->all) {
		if (ordering->is_shown[*row])
			g_array_append_val(ordering->shown, *row);
	}
	return ordering;
}

void ordering_free(Ordering *ordering)
{
	g_array_unref(ordering->all);
	g_array_unref(ordering->shown);
	g_free(ordering->positions);
	g_free(ordering->is_shown);
	g_free(ordering);
}
