// How alike two events are, which decides what a comparison pairs and whether it compares cost.
#pragma once

#include "model/profile.h"

// From most to least alike.
enum likeness {
	SAME_EVENT,
	SAME_BUT_SPELLING, // they differ in modifiers that do not change what is counted
	SAME_NAME,         // they differ in their unit masks
	SAME_STEM,
	SAME_FAMILY,
	UNNAMED,
	UNLIKE,
};

enum likeness likeness_of(const struct event *a, const struct event *b);
