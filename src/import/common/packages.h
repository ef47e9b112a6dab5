// Tells a distribution's images from those that users build, as their remedies differ.
#pragma once

#include "base/base.h"

static inline bool comes_from_a_package(const char *path)
{
	return (g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/")) ||
	       g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/bin/") ||
	       g_str_has_prefix(path, "/sbin/");
}
