// Which images, symbols and source files of different inputs are the same. Of those that are, one
// stands for them all.
#pragma once

#include "analysis/query.h"
#include "model/profile.h"

typedef struct {
	image_id *image_of; // by image
	// By symbol. NO_ID for a function without a name that another build's cannot be matched
	// with: it counts for its image as a whole.
	symbol_id *symbol_of;
	GHashTable *file_of; // a baseline's source file -> the new profile's; may be NULL
	// The sides may be of different builds, so rows go by neither application nor address.
	bool across_builds;
} Identities;

// Notes the images that it takes for renamed.
Identities *identities_new(const Profile *profile, const struct query *query, GPtrArray *notices);
void identities_free(Identities *identities);

// A location's line, as it is called in the build that stands for its function.
struct source_line identity_of_line(const Identities *identities, const Profile *profile,
				    location_id location);
