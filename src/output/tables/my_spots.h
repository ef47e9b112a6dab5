// Finds the innermost frame of the user's in a stack, for the overview. It agrees with --my-code,
// but reads debug data only for the functions that are hot enough to be shown.
#pragma once

#include "analysis/table.h"
#include "model/my_code.h"

// What is known of a location: its innermost frame of the user's, if it has one.
struct spot {
	enum whose whose;
	bool is_innermost; // no other frame is inlined into it there
	bool is_guess;     // it was too cold to be looked up, and is taken for the user's
	image_id image;
	row_id row;
	const char *name;            // mangled, if it is an inlined function's
	struct source_line line;     // its number is 0 if it stands for the whole function
	double weight, in_libraries; // for the caller to add up
};

typedef struct {
	const Table *table;
	MyCode *mine;
	double least_children; // of a function that is looked up
	uint32_t *spot_of;     // by location; NO_ID until it is needed
	GArray *spots, *calls;
} MySpots;

// The table's rows are symbols, with their children. The files borrow from the profile's images.
MySpots *my_spots_new(const Table *table);
void my_spots_free(MySpots *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MySpots, my_spots_free)

// Returns the spot of the first frame that is not OTHER_CODE, and its index in *frame; or NULL.
// It is valid until the next call.
struct spot *my_spot_in(MySpots *all, const struct record *stack, uint32_t *frame);

// The caller frees these. The first is a short name. The second is a file and line, or an image.
char *spot_function(const struct spot *spot);
char *place_text(const Profile *profile, struct source_line line, image_id image);
