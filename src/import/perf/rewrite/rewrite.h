// Rewrites a recording for an archive, as a perf.data that gives the same reports and nothing else
// away. Only what is known to be needed is written: stacks are unwound in place of their copies,
// and the kernel lies elsewhere.
#pragma once

#include "kernel_layout.h"

typedef struct Rewriter Rewriter;

// All of the recording must have been read and named. It is written to the empty file `out`.
Rewriter *rewriter_new(Recording *recording, const History *history, KernelLayout *layout,
		       Writer *out);
void rewriter_free(Rewriter *rewriter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewriter, rewriter_free)

// A record_visitor, for each record of the original.
void rewrite_record(void *rewriter, uint32_t type, uint16_t misc, struct cursor body,
		    uint64_t serial);
// Completes the file. `notices` are stored in it; see Recording.
void rewriter_finish(Rewriter *rewriter, const GPtrArray *notices);
