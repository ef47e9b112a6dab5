// Samples by application, and within each by image.
#pragma once

#include "analysis/table.h"

struct summary_entry {
	image_id application;
	image_id image;    // NO_ID in the application's own entry
	GPtrArray *images; // of an application: its entries, sorted; NULL if it has only itself
	uint64_t rank;
	struct amount amounts[]; // by column
};

typedef struct {
	Interner *entries;
	GPtrArray *applications; // those that reach the threshold, sorted
} Summary;

Summary *summary_new(const Table *table);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)
