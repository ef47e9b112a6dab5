// Chooses the options of `perf record` that give whole stacks and lose no samples.
#pragma once

#include "recorder.h"

// What the user asked for. Zeros leave the choice to us.
struct wishes {
	const GPtrArray *events; // texts for perf's -e; may be empty
	unsigned frequency;
	bool events_have_periods; // so `frequency` is only the rate to expect
	const char *call_graph;   // as perf's --call-graph, or "none"
	bool wall, system_wide;
};

// Appends options for perf to `words`, which owns its texts and may have some already. Makes them
// the settings of `asked`, and calls recorder_start(). The recording may be compressed, and perf
// then caches no images; see cache_images().
Recorder *start_sampling(struct recording *asked, const struct wishes *wishes, GPtrArray *words,
			 GError **error);

// The steps of that, which depend on no machine.

struct capacity {
	unsigned cpus;   // that may be busy with what is recorded
	uint64_t buffer; // bytes on each CPU; a power of two
	bool compresses; // perf has zstd
	bool sees_kernel;
};

// Returns the size for each CPU's buffer, if all may take `lockable` bytes.
uint64_t buffer_size(uint64_t lockable, unsigned cpus);
void choose_settings(const struct wishes *wishes, const struct capacity *capacity,
		     GPtrArray *words);
