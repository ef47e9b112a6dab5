// How all formats name classes, and the one number by which the simpler ones measure.
#pragma once

#include "output/output.h"

// Stands in a stack for the branches that the threshold cut off.
#define PRUNED_FRAME "[below threshold]"

// What tells a table's classes apart.
struct axes {
	bool event, pid, tid, cpu;
};

struct axes axes_of(const Table *table);
// Such as "cycles:u" or "cycles:u tid:7". The caller frees it.
char *class_label(const Table *table, uint32_t column);

// Samples where each weighs the same, and else their weight, so that shares stay true.
int64_t plain_value(const Table *table, uint32_t column, struct amount amount);
int64_t whole_weight(struct amount amount);
