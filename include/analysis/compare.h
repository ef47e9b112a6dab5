// How a figure changed between the sides of a comparison, and whether sampling alone explains it.
#pragma once

#include "analysis/table.h"

// The chance that a comparison of two samplings of one program marks anything at all.
#define FALSE_MARK_CHANCE 0.01

// Whether two shares of samples differ by more than noise, as one of `comparisons` tests.
bool beyond_noise(int64_t count, int64_t total, int64_t base_count, int64_t base_total,
		  size_t comparisons);

struct change {
	double delta; // in percentage points
	bool marked;  // beyond noise
};

// `parts` and `wholes` have an amount for each column.
struct change change_of(const Table *table, const struct amount *parts, const struct amount *wholes,
			uint32_t class, size_t comparisons);
// The same for a row's measure. A row that a cut report leaves out is given the benefit of the
// doubt.
struct change row_change(const Table *table, row_id row, uint32_t class);
// For its own samples, whatever the measure.
struct change self_change(const Table *table, row_id row, uint32_t class);
// What --compute asks for, as perf diff defines it; NAN for a ratio to nothing.
double computed_change(const struct query *query, struct amount after, struct amount before,
		       double delta);
// opreport's "diff %": the change of a share, as a percentage of the old share.
double relative_change(const Table *table, const struct amount *parts, const struct amount *wholes,
		       uint32_t class);

// The row that grew most, among those that grew by more than `points` and beyond noise in some
// class; or NO_ID. Its growth goes to *growth.
row_id worst_regression(const Table *table, double points, double *growth);
