// Finds the function in which a thread waited, as the kernel does for /proc/PID/wchan.
#pragma once

#include "model/profile.h"

enum frame_role {
	FRAME_OF_USER,
	FRAME_OF_KERNEL,
	FRAME_OF_SCHEDULER, // or one of the kernel's that has no name, and so might be
};

enum frame_role frame_role_of(const Profile *profile, location_id location);

// How many frames to leave out at the leaf of a wait's stack. That may be all.
uint32_t scheduler_depth(const uint8_t *roles, uint32_t depth);
