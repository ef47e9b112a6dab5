// The colours of the pictures, as 0xRRGGBB.
#pragma once

#include "base/base.h"

// From pale at 0 to deep red at 1.
unsigned cost_colour(double share);
// Red for growth and blue for shrinking, deepest at 1 and -1.
unsigned change_colour(double change);
// A warm colour that depends on the name alone.
unsigned name_colour(const char *name);
