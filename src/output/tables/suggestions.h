// The commands with which the overview leads on.
#pragma once

#include "activity.h"
#include "my_lines.h"
#include "output/format.h"

// Returns their lines, the most useful first. `shows_mine` tells whether the screen lists `mine`.
// The caller frees the array.
GPtrArray *suggestions_for(const View *view, const struct style *style, const Activity *activity,
			   const MyLines *mine, bool shows_mine);
// The same under --wall and --off-cpu. The tag picks the threads to look at, and may be NULL.
GPtrArray *suggestions_for_waits(const View *view, const struct style *style,
				 const Activity *activity, const char *threads_tag);
