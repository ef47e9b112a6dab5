// Rows are shown in another order than they lie in memory, so each would wait for several cache
// misses. Fetching for a few rows at once lets those waits overlap.
#pragma once

#include "analysis/view.h"

// Says that the shown rows from `index` on are about to be read. `*fetched` starts out as 0, and
// keeps how far fetching has got.
void look_ahead(const View *view, uint32_t index, uint32_t *fetched);
