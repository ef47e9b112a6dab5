// The commands with which the overview leads on.
#pragma once

#include "my_lines.h"
#include "output/format.h"

// Returns their lines, the most useful first. `shows_mine` tells whether the screen lists `mine`.
// The caller frees the array.
GPtrArray *suggestions_for(const View *view, const struct style *style, const MyLines *mine,
			   bool shows_mine);
