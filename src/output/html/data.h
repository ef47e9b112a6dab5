// What the page shows, as JSON: the type Packed of data.js.
#pragma once

#include "output/format.h"

// `out` must keep what is written in memory.
void pack_view(Writer *out, const View *view, const struct style *style);
