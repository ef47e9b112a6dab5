// Where a line of a listing leads.
#include "output/annotate.h"

#include "model/names.h"

static bool is_kernels(const Table *table, row_id row)
{
	return image_kind_of(span_of(table_names(table, row).image->path)) == IS_KERNEL;
}

// Adds to the row that each sample went on to from that code. Returns the weight that ended there.
static double weigh_callees(const Table *table, const bool *is_site, double *weights)
{
	const Scope *scope = table->scope;
	double own = 0;
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		bool is_stack = record.head.kind == RECORD_STACK;
		if ((!is_stack && record.head.kind != RECORD_ARC) || !record.depth ||
		    scope_series(scope, record.head.context) == NO_ID)
			continue;
		own += is_stack && is_site[*record.frames] ? record.amount.weight : 0;
		for (uint32_t i = 1; i < record.depth; i++) {
			row_id row = is_site[record.frames[i]]
					     ? record_row(table->rows, &record, i - 1)
					     : NO_ID;
			if (row != NO_ID)
				weights[row] += record.amount.weight;
		}
	}
	return own;
}

row_id listing_callee(const struct listing_text *text, const Table *table,
		      const struct listing_mark *mark)
{
	g_autofree bool *is_site = g_new0(bool, table->scope->profile->locations->count + 1);
	for_each_in(const struct listing_site, site, text->sites)
		is_site[site->location] |= site->code == mark->code;
	g_autofree double *weights = g_new0(double, rows_count(table->rows) + 1);
	double own = weigh_callees(table, is_site, weights), most = 0;
	row_id heaviest = mark->target;
	for (row_id row = 0; row < rows_count(table->rows); row++) {
		// Any hot line has a few interrupts, which look like calls into the kernel.
		if (weights[row] <= most ||
		    (weights[row] < own && is_kernels(table, row) && !is_kernels(table, mark->row)))
			continue;
		heaviest = row;
		most = weights[row];
	}
	return heaviest;
}
