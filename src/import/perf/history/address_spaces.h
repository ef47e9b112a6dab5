// Address spaces as persistent trees: adding a mapping gives a new space and leaves the old one
// valid, so a fork is a copy of one id, and any moment of the past can be looked up.
#pragma once

#include "base/base.h"

typedef uint32_t space_id;
enum { EMPTY_SPACE };

struct mapping {
	uint64_t start, end;
	uint64_t to_offset; // added to an address, gives the module's offset
	uint32_t module;    // NO_ID for memory that holds no code
};

typedef GArray Maps;

Maps *maps_new(void);
// The mapping replaces whatever it overlaps.
space_id maps_add(Maps *maps, space_id space, const struct mapping *mapping);
// Returns where the mapping of code or data at that address ends, or 0 if there is none.
uint64_t maps_end(const Maps *maps, space_id space, uint64_t address);
// Returns NULL if no code is mapped there. The result is valid until the next maps_add().
const struct mapping *maps_find(const Maps *maps, space_id space, uint64_t address);
