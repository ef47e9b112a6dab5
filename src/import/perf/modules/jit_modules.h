// Code that a process compiled while it ran. Its names come from a JIT map, from a jitdump file, or
// from the small libraries into which `perf inject --jit` turns such a file.
#pragma once

#include "recorded_images.h"

// Each returns the index of a module. `life` tells apart the processes that had one pid, and
// `born` is as in struct moment.
uint32_t jit_add_map(PerfImages *images, int32_t pid, uint64_t life, uint64_t born);
uint32_t jit_add_injected(PerfImages *images, struct span path, struct file_identity *identity);

// A runtime maps its jitdump file only to put the file's name into the recording.
bool jit_is_dump(struct span path);
bool jit_is_injected(struct span path);
// Reads the file that a process mapped at `time`, which is 0 if that was before the recording.
// Returns its module, or NO_ID if it names nothing. It appends a struct placement to `placements`
// for each function that does not simply lie at its own address, with a time of the recording.
uint32_t jit_add_dump(PerfImages *images, struct span path, int32_t pid, uint64_t time,
		      GArray *placements);

// Whether no lasting file backs the module, so that a jitdump file knows its code best.
bool jit_code_may_lie_in(const PerfImages *images, uint32_t module);

// Whether the image's JIT map was last written before its process began, and so by another with
// that pid. All records must have been read.
bool jit_map_is_stale(const PerfImages *images, const struct perf_image *image);

// Gives the image of a JIT map its names. That of a jitdump file has them from the start.
void jit_open_map(PerfImages *images, struct perf_image *image);
