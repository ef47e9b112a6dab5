// What the page shows, as JSON: the type Packed of data.js.
#pragma once

#include "output/format.h"

// Each is an object with some of the members. The larger ones come first.
enum page_part { STACKS_PART, TABLES_PART, CALLERS_PART, CALLEES_PART, PAGE_PARTS };

// `out` must keep what is written in memory. Parts may be packed side by side.
void pack_view(Writer *out, const View *view, const struct style *style, enum page_part part);
