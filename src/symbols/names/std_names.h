// The short forms that --demangle=smart gives to names from the C++ library.
#pragma once

#include "base/base.h"

// Takes a demangled name. The caller frees the result.
char *shorten_library_names(const char *name);
