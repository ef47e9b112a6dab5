// Whether a comparison grew at equal pace. These need a Pace that has `paces`.
#pragma once

#include "pace.h"

struct finding {
	struct difference growth; // in a comparison of shares, it is one of share
	bool is_proven;           // to be above the limit, and beyond noise
};

// What the functions that moved gained, less what they lost.
struct finding net_growth(const Pace *pace, double limit);
// The growth of chosen functions, whatever became of the others.
struct finding chosen_growth(const Pace *pace, const double *costs, double limit);

// Whether a witness moved beyond noise, allowing for how many of them there are.
bool surely_moved(const Pace *pace, const struct witness *witness);
