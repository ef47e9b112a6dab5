#include "analysis/details.h"

static int compare_details(const void *left, const void *right, void *entries)
{
	const struct detail *a = interner_key(entries, *(const uint32_t *)left);
	const struct detail *b = interner_key(entries, *(const uint32_t *)right);
	return COMPARE(a->address, b->address);
}

Details *details_new(Table *table, GError **error)
{
	const Profile *profile = table->profile;
	g_autoptr(Interner) entries =
		interner_new(sizeof(struct source_line) + table->columns * sizeof(struct amount));
	g_autoptr(GArray) rows = array_of(row_id);
	g_autoptr(GArray) origins = array_of(location_id);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		uint32_t column = table->column_of[record.head.context];
		if (column == NO_ID || record.head.kind != RECORD_STACK || !record.depth ||
		    record.head.flags & RECORD_UNPLACED)
			continue;
		location_id leaf = record.frames[0];
		const struct location *location = profile_location(profile, leaf);
		row_id row =
			table_row_of(table, table_application(table, record.head.context), leaf);
		uint64_t key[] = { location->address, row };
		uint32_t index = interner_add(entries, key, sizeof key);
		if (index == rows->len) {
			g_array_append_val(rows, row);
			g_array_append_val(origins, leaf);
		}
		// Where builds disagree on an address's line, the first input's stands.
		struct detail *detail = interner_key(entries, index);
		if (leaf <= g_array_index(origins, location_id, index)) {
			g_array_index(origins, location_id, index) = leaf;
			detail->line = (struct source_line){ location->file, location->line };
		}
		amount_add(&detail->amounts[column], record.amount);
		if (!table_check_size(table, entries->count, error))
			return NULL;
	}
	Groups *by_row = groups_new((const row_id *)rows->data, 1, rows->len, table->rows->count);
	for (row_id row = 0; row < table->rows->count; row++)
		qsort_r(by_row->members + by_row->starts[row],
			by_row->starts[row + 1] - by_row->starts[row], sizeof(uint32_t),
			compare_details, entries);
	Details *details = g_new(Details, 1);
	*details = (Details){ g_steal_pointer(&entries), by_row };
	return details;
}

void details_free(Details *details)
{
	interner_free(details->entries);
	groups_free(details->by_row);
	g_free(details);
}
