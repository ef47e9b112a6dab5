// Tells source code from the other files that a stranger's profile may name, such as keys.
#pragma once

#include "base/span.h"

// Judges by the ending of the file's name, or else by how its text begins.
bool is_source_code(const char *path, struct span text);
