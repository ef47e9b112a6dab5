// What users of perf type, and mean.
#pragma once

#include "model/profile.h"
#include "options.h"

// To perf, -i names an input. This moves the values that can only be files to the arguments.
void take_inputs_as_perf(Options *options);
// Fails if a value that could be either is a file, and no function of the profile.
bool check_inputs_as_perf(const Options *options, const Profile *profile, GError **error);
