#include "analysis/summary.h"

#include <math.h>

static struct summary_entry *entry_for(Summary *summary, image_id application, image_id image)
{
	image_id key[] = { application, image };
	return interner_key(summary->entries, interner_add(summary->entries, key, sizeof key));
}

static double weight_for_sorting(const Table *table, const struct summary_entry *entry)
{
	uint32_t base = table->class_count;
	return table_compares(table) ? fabs(share_of(entry->amounts[0], table->totals[0]) -
					    share_of(entry->amounts[base], table->totals[base]))
				     : entry->amounts[0].weight;
}

// Among equals, as in opreport: an application before its libraries, then by path.
static int compare_entries(const void *left, const void *right, void *data)
{
	const Table *table = data;
	const struct summary_entry *a = *(void *const *)left, *b = *(void *const *)right;
	image_id x = summary_image(a), y = summary_image(b);
	int by_weight = COMPARE(weight_for_sorting(table, b), weight_for_sorting(table, a));
	return (table->query->reverse ? -by_weight : by_weight) ?: COMPARE(a->rank, b->rank)
		?: COMPARE(x != a->application, y != b->application)
		?: strcmp(profile_image(table->profile, x)->path, profile_image(table->profile, y)->path) ?: COMPARE(x, y);
}

static void add_rows(Summary *summary, const Table *table)
{
	bool ranked = table->profile->inputs[SIDE_MAIN] == 1 && !table_compares(table);
	for (row_id id = 0; id < table->rows->count; id++) {
		const struct row *row = table_row(table, id);
		if (row->excluded || !(row->facts & (ROW_SAMPLED | ROW_SAMPLED << SIDE_BASELINE)))
			continue;
		struct summary_entry *entries[] = { entry_for(summary, row_application(row), NO_ID),
						    entry_for(summary, row_application(row),
							      row->image) };
		uint32_t rank = ranked ? table_symbol(table, id)->rank : 0;
		for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
			amounts_add(entries[i]->amounts, table_self(table, id), table->columns);
			entries[i]->rank = entries[i]->rank ? MIN(entries[i]->rank, rank) : rank;
		}
	}
}

// A summary that was cut short still tells how many samples each application had.
static void add_unlisted(Summary *summary, const Table *table)
{
	for (uint32_t id = 0; !table->query->merge_libraries && id < table->profile->records->count;
	     id++) {
		struct record record = records_get(table->profile->records, id);
		uint32_t column = table->column_of[record.head.context];
		image_id application = table_application(table, record.head.context);
		if (!record.depth && column != NO_ID && application != NO_ID)
			amount_add(&entry_for(summary, application, NO_ID)->amounts[column],
				   record.amount);
	}
}

Summary *summary_new(const Table *table)
{
	Summary *summary = g_new(Summary, 1);
	summary->entries =
		interner_new(sizeof(struct summary_entry) - offsetof(struct summary_entry, images) +
			     table->columns * sizeof(struct amount));
	summary->applications = g_ptr_array_new();
	add_rows(summary, table);
	add_unlisted(summary, table);
	for (uint32_t id = 0; id < summary->entries->count; id++) {
		struct summary_entry *entry = interner_key(summary->entries, id);
		struct summary_entry *owner = entry_for(summary, entry->application, NO_ID);
		if (entry != owner)
			g_ptr_array_add(owner->images = owner->images ?: g_ptr_array_new(), entry);
		else if (table_reaches(table, entry->amounts, table->totals,
				       table->query->threshold))
			g_ptr_array_add(summary->applications, entry);
	}
	g_ptr_array_sort_with_data(summary->applications, compare_entries, (void *)table);
	for (unsigned i = 0; i < summary->applications->len; i++) {
		struct summary_entry *entry = summary->applications->pdata[i];
		if (!entry->images)
			continue;
		g_ptr_array_sort_with_data(entry->images, compare_entries, (void *)table);
		const struct summary_entry *first = entry->images->pdata[0];
		if (entry->images->len == 1 && first->image == entry->application &&
		    first->amounts[0].samples == entry->amounts[0].samples)
			g_clear_pointer(&entry->images, g_ptr_array_unref);
	}
	return summary;
}

void summary_free(Summary *summary)
{
	for (uint32_t id = 0; id < summary->entries->count; id++)
		g_clear_pointer(
			&((struct summary_entry *)interner_key(summary->entries, id))->images,
			g_ptr_array_unref);
	interner_free(summary->entries);
	g_ptr_array_unref(summary->applications);
	g_free(summary);
}
