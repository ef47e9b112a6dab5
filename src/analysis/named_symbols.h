// Which symbols the names of -i and -e mean.
#pragma once

#include "model/profile.h"

// Sets marks[symbol] to `value` for each symbol that a name means: by its mangled, its whole or its
// short name, or without its parameters. A name also means the clones that a compiler made of it.
// One that means nothing gets a warning with the nearest.
void mark_named_symbols(const Profile *profile, const GPtrArray *items, const char *option,
			bool *marks, bool value, GPtrArray *notices);
