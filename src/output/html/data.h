// What the page shows, as JSON: the type Packed of data.js.
#pragma once

#include "output/format.h"

// Returns some Writers, whose texts make one object when they are joined.
GPtrArray *pack_view(const View *view, const struct style *style);
