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

static inline image_id summary_image(const struct summary_entry *entry)
{
	return entry->image == NO_ID ? entry->application : entry->image;
}

// For flat lists: an application's entries by image, or else its own.
static inline unsigned summary_part_count(const struct summary_entry *application)
{
	return application->images ? application->images->len : 1;
}

static inline const struct summary_entry *summary_part(const struct summary_entry *application,
						       unsigned index)
{
	return application->images ? application->images->pdata[index] : application;
}

typedef struct {
	Interner *entries;
	GPtrArray *applications; // those that reach the threshold, sorted
} Summary;

Summary *summary_new(const Table *table);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)
