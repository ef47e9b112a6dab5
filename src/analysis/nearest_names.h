// What the user may have meant by a name that no function has.
#pragma once

#include "base/base.h"

// Such as "; nearest: parse, parser", or "" if none of the names is near. The caller frees it.
char *nearest_names(const GPtrArray *names, const char *wanted);
