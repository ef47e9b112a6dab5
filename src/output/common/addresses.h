// Where in its image's code a location is, for the formats that are read beside that code.
#pragma once

#include "model/profile.h"

// Whether it stands for one address, and not for anywhere in its symbol.
static inline bool has_code_address(const Profile *profile, location_id id)
{
	return location_symbol(profile, id)->location != id;
}

// The address that the linker gave it. A report on a session shows code without a name by its
// offset in the file instead, as opreport does.
uint64_t code_address(const Profile *profile, location_id id);
