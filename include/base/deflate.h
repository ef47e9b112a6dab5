// Compresses bytes that are all at hand.
#pragma once

#include "base/span.h"

enum wrapping { AS_GZIP, AS_ZLIB };

// The level goes from 1, which is quickest, to 12.
GBytes *deflate_whole(struct span bytes, enum wrapping wrapping, int level);
