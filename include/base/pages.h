// Zeroed memory for tables that are read at random. Its pages are all faulted in at once. That
// costs far less than a fault for each page, or two for a page that is read before it is written.
#pragma once

#include "base/base.h"

// From this size on it gets huge pages, which are quicker to make and to find.
enum { HUGE_PAGE = 1 << 21 };

void *pages_new(size_t size);
// Takes the size that was asked for.
void pages_free(void *pages, size_t size);
