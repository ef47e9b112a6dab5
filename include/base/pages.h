// How memory comes from the kernel. A fresh page costs more than most of what is then done with it.
#pragma once

#include "base/base.h"

enum { HUGE_PAGE = 1 << 21 };

// As g_malloc0(), for memory that is read before it is written. A fresh page would then be faulted
// in twice, and the second time interrupts every thread, so this writes it first.
void *zeroed_new(size_t size);

// The same for a table that is read at random. From HUGE_PAGE on it gets huge pages, which are
// all faulted in at once.
void *pages_new(size_t size);
// Takes the size that was asked for.
void pages_free(void *pages, size_t size);

// Pages of a mapped file count as our memory once they are read. This lets go of them, until they
// are read again.
void pages_release_file(const void *mapped, size_t size);

// Has malloc keep what is freed, as each stage of a report frees about what the next one needs.
// Call it before threads start.
void pages_keep_freed(void);
// Gives that memory back, where it lies in pieces too small for what comes next.
void pages_give_back_freed(void);
