// Whether anything got slower: the judgement behind --fail-above.
#pragma once

#include "analysis/callgraph.h"

struct regression {
	row_id row; // NO_ID for the total
	uint32_t class;
	struct measure measure;
	double own_growth; // without its callees
	// The caller through which most of the growth came, or NO_ID, and that part as a fraction.
	row_id caller;
	double through_caller;
};

// The total and the rows that grew, beyond noise, by more than `percent`: of the baseline's total
// cost, or in points of share. The total comes first, then the rows whose own code grew most. Rows
// that -i and -e leave out are not judged. Fails if nothing could ever be found.
GArray *find_regressions(const Table *table, double percent, GPtrArray *notices, GError **error);
