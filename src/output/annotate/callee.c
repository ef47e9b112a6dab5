// Where a line of a listing leads.
#include "output/annotate.h"

row_id listing_callee(const struct listing_text *text, const Table *table,
		      const struct listing_mark *mark)
{
	const Scope *scope = table->scope;
	g_autofree bool *is_site = g_new0(bool, scope->profile->locations->count + 1);
	for_each_in(const struct listing_site, site, text->sites)
		is_site[site->location] |= site->code == mark->code;
	g_autofree double *weights = g_new0(double, rows_count(table->rows) + 1);
	row_id heaviest = NO_ID;
	for (uint32_t id = 0; mark->code != NO_ID && id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		if ((record.head.kind != RECORD_STACK && record.head.kind != RECORD_ARC) ||
		    scope_series(scope, record.head.context) == NO_ID)
			continue;
		for (uint32_t i = 1; i < record.depth; i++) {
			row_id row = is_site[record.frames[i]]
					     ? record_row(table->rows, &record, i - 1)
					     : NO_ID;
			if (row == NO_ID)
				continue;
			weights[row] += record.amount.weight;
			if (heaviest == NO_ID || weights[row] > weights[heaviest])
				heaviest = row;
		}
	}
	return heaviest == NO_ID ? mark->target : heaviest;
}
