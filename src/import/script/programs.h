// `perf script` text names threads, but the image tags and --exclude-dependent ask for programs.
// This works out which program each thread ran, from the images in its samples.
#pragma once

#include "../common/importer.h"

// A thread under one name. An exec changes the name, so all its samples are of one program.
struct script_thread {
	int32_t pid, tid; // ANY where the text has none
	struct span command;
};

// What one sample shows.
struct sighted {
	struct span program; // the image of its outermost frame in a program; empty if it has none
	bool has_user_code;
	bool lacks_image; // its leaf has a name, but no image
};

// Each reading thread fills one of its own.
typedef struct Programs Programs;

Programs *programs_new(void);
void programs_free(Programs *programs);

// Adds a frame to what its sample shows. Pass the frames from the leaf outwards.
void programs_see_frame(struct sighted *sample, struct span image);
void programs_add_sample(Programs *programs, struct script_thread thread, struct sighted sample);
void programs_add_all(Programs *programs, const Programs *other);

// After the last sample: settles the programs, and warns of what the text leaves open.
void programs_settle(Programs *programs, struct import *import, const char *name);
// The path of the program by which the thread's samples are selected. NULL if they go by the
// thread's name, because no program is known or because the tags give that name.
const char *programs_find(Programs *programs, struct script_thread thread);
