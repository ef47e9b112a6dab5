// Finds the names of the recorded kernel, of its modules and of its vDSO.
#pragma once

#include "recorded_images.h"

// Begins to read the running kernel's symbols on a thread of their own, if they will be needed.
void start_reading_kallsyms(PerfImages *images);

void open_kernel(PerfImages *images, struct perf_image *image);
void open_vdso(PerfImages *images, struct perf_image *image);

// kallsyms knows a module by its file's stem, with "_" for "-". The caller frees the result.
char *kernel_module_name(const char *path);
// For a kernel module whose .ko file has been looked for: uses kallsyms instead if that knows more.
void prefer_kallsyms(PerfImages *images, struct perf_image *image);

// Works out how far the addresses of a vmlinux or listing lie from those of the recorded boot.
// `binary` may be NULL.
bool kernel_shift(const PerfImages *images, const Binary *binary, uint64_t *shift);
