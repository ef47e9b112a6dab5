// Sorts a table's rows, picks those that the view lists, and decides on the name columns.
#include "parts.h"

#include "analysis/compare.h"

#include <math.h>

// What comparing two rows needs most often, side by side in memory.
struct sortable {
	double weight;
	uint32_t rank, image, application; // the last two as places in the order of names
	row_id row;
	const struct symbol *symbol;
};

struct ordering {
	const Table *table;
	enum sort_key keys[2 * SORT_KEYS];
	unsigned count;
	bool long_filenames, reverse;
};

static const char *file_name(const char *path, bool long_filenames)
{
	return !path ? "" : long_filenames ? path : base_name(path);
}

static int compare_images(const void *left, const void *right, void *data)
{
	const Table *table = data;
	bool whole = table->query->long_filenames;
	return strcmp(
		file_name(profile_image(table->profile, *(const image_id *)left)->path, whole),
		file_name(profile_image(table->profile, *(const image_id *)right)->path, whole));
}

// Equal names share a place.
static uint32_t *image_places(Table *table)
{
	uint32_t count = table->profile->images->count, *places = ids_new(count);
	g_autofree image_id *sorted = ids_new(count);
	for (image_id id = 0; id < count; id++)
		sorted[id] = id;
	qsort_r(sorted, count, sizeof *sorted, compare_images, table);
	for (uint32_t i = 0; i < count; i++)
		places[sorted[i]] = i && !compare_images(&sorted[i - 1], &sorted[i], table)
					    ? places[sorted[i - 1]]
					    : i;
	return places;
}

static int compare_by(enum sort_key key, const struct sortable *a, const struct sortable *b,
		      bool whole)
{
	switch (key) {
	case SORT_SAMPLE:
		return COMPARE(b->weight, a->weight) ?: COMPARE(a->rank, b->rank);
	case SORT_IMAGE:
		return COMPARE(a->image, b->image);
	case SORT_APP:
		return COMPARE(a->application, b->application);
	case SORT_SYMBOL:
		return strcmp(a->symbol->shown, b->symbol->shown);
	case SORT_DEBUG:
		return strcmp(file_name(a->symbol->line.file, whole),
			      file_name(b->symbol->line.file, whole))
			       ?: COMPARE(a->symbol->line.number, b->symbol->line.number);
	default:
		return COMPARE(a->symbol->address, b->symbol->address);
	}
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct ordering *ordering = data;
	const struct sortable *a = left, *b = right;
	for (unsigned i = 0; i < ordering->count; i++) {
		int order = compare_by(ordering->keys[i], a, b, ordering->long_filenames);
		if (order)
			return ordering->reverse ? -order : order;
	}
	// Row ids depend on how threads were scheduled, so rows that read the same go by other ids.
	const struct row *x = table_row(ordering->table, a->row),
			 *y = table_row(ordering->table, b->row);
	return COMPARE(x->symbol, y->symbol) ?: COMPARE(x->application, y->application);
}

static bool is_present(const Table *table, row_id row, enum side side)
{
	bool by_calls = table->query->view == VIEW_CALLGRAPH || table->query->children;
	return table_row(table, row)->facts & (by_calls ? ROW_KNOWN : ROW_SAMPLED) << side;
}

enum presence table_presence(const Table *table, row_id row)
{
	return !is_present(table, row, SIDE_BASELINE) ? ONLY_NEW
	       : is_present(table, row, SIDE_MAIN)    ? ON_BOTH_SIDES
						      : ONLY_OLD;
}

static double weight_for_sorting(const Table *table, row_id row)
{
	const struct amount *measure = table_measure(table, row);
	uint32_t base = table->class_count;
	if (table->query->comparison == COMPARE_BASELINE)
		return fabs(share_of(measure[0], table->totals[0]) -
			    share_of(measure[base], table->totals[base]));
	if (table->query->comparison == COMPARE_NONE || is_present(table, row, SIDE_MAIN))
		return measure[0].weight;
	// A row that is gone shows its old count, and sorts by it.
	struct amount total = table->totals[0];
	return (double)measure[base].samples *
	       (total.samples ? total.weight / (double)total.samples : 1);
}

static void sort_rows(Table *table)
{
	const struct query *query = table->query;
	struct ordering ordering = { .table = table,
				     .long_filenames = query->long_filenames,
				     .reverse = query->reverse };
	for (unsigned i = 0; i < query->sort_count; i++)
		ordering.keys[ordering.count++] = query->sort[i];
	for (enum sort_key key = 0; key < SORT_KEYS; key++)
		ordering.keys[ordering.count++] = key;

	// One report keeps its own order among equals; its place there means nothing beside
	// another.
	bool ranked = table->profile->inputs[SIDE_MAIN] == 1 && !table_compares(table);
	uint32_t count = table->rows->count;
	g_autofree uint32_t *places = image_places(table);
	g_autofree struct sortable *rows = g_new(struct sortable, count + 1);
	for (row_id id = 0; id < count; id++) {
		const struct row *row = table_row(table, id);
		const struct symbol *symbol = table_symbol(table, id);
		rows[id] = (struct sortable){ weight_for_sorting(table, id),
					      ranked ? symbol->rank : 0,
					      places[row->image],
					      places[row_application(row)],
					      id,
					      symbol };
	}
	qsort_r(rows, count, sizeof *rows, compare_rows, &ordering);
	table->positions = ids_new(count);
	row_id *order = (row_id *)g_array_set_size(table->order, count)->data;
	for (uint32_t i = 0; i < count; i++) {
		order[i] = rows[i].row;
		table->positions[rows[i].row] = i;
	}
}

static bool passes_threshold(const Table *table, row_id row)
{
	const struct query *query = table->query;
	const struct amount *measure = table_measure(table, row);
	if (query->comparison == COMPARE_BRACES)
		return table_presence(table, row) != ON_BOTH_SIDES ||
		       fabs(relative_change(table, measure, table->totals, 0)) >= query->threshold;
	uint32_t classes = query->view == VIEW_CALLGRAPH ? 1 : table->class_count;
	for (uint32_t class = 0; class < classes; ++class) {
		if (table_reaches(table, measure + class, table->totals + class, query->threshold))
			return true;
	}
	return false;
}

// As in opreport, applications that each have a column to themselves need no name.
static bool has_several_applications(const Table *table)
{
	const Profile *profile = table->profile;
	g_autofree image_id *first = ids_new(table->columns);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		uint32_t column = table->column_of[id];
		image_id application = table_application(table, id);
		if (column == NO_ID || application == NO_ID)
			continue;
		if (first[column] != NO_ID && first[column] != application)
			return true;
		first[column] = application;
	}
	for (row_id row = 1; table->query->merge_libraries && row < table->rows->count; row++) {
		if (table_row(table, row)->image != table_row(table, 0)->image)
			return true;
	}
	return false;
}

void table_arrange(Table *table)
{
	sort_rows(table);
	table->shows_image =
		table_holds(table, HOLDS_IMAGE_COLUMN) && !table->query->merge_libraries;
	table->shows_application =
		(table_holds(table, HOLDS_APP_COLUMN) && !table->disregards_applications) ||
		has_several_applications(table);
	table->wide_addresses = table_holds(table, HOLDS_WIDE_ADDRESSES);
	for_each_in(const row_id, id, table->order) {
		const struct row *row = table_row(table, *id);
		if (row->excluded ||
		    !(is_present(table, *id, SIDE_MAIN) || is_present(table, *id, SIDE_BASELINE)) ||
		    !passes_threshold(table, *id))
			continue;
		g_array_append_val(table->shown, *id);
		table->shows_image |= row->application != row->image &&
				      (row->application != NO_ID ||
				       strcmp(table_image(table, *id)->path, UNKNOWN_IMAGE) != 0);
		table->wide_addresses |= table_symbol(table, *id)->address > UINT32_MAX;
	}
}
