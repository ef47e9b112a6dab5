#pragma once

#include "analysis/query.h"
#include "model/profile.h"

// Rewrites the profile's records by --focus, --ignore, --hide and --weight.
void filter_profile(Profile *profile, const struct query *query);
