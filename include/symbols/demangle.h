#pragma once

#include "base/base.h"

enum demangling {
	DEMANGLE_NONE,
	DEMANGLE_NORMAL,
	DEMANGLE_SMART, // also shortens the C++ library's names, as opreport does
};

// Returns a C++, Rust or Java name as its source spells it, or NULL if it is not mangled. The
// caller frees it. Any thread may call this.
char *demangle(const char *name, enum demangling style);
