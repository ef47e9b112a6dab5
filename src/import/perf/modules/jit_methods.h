// A runtime compiles one method many times, at other addresses and under names that tell the tier.
#pragma once

#include "recorded_images.h"

// Gives all compilations of a method one symbol, and takes the names from a JIT map away from all
// but the last process that could have written it. Call this once the used modules are open, and
// before any of their symbols is added to the profile.
void methods_unite(PerfImages *images);
