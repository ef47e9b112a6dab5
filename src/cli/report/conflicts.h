// Options that have no place in the view or the format that was chosen.
#pragma once

#include "../options.h"
#include "output/format.h"

// `asked` has the features of the options, and BRACES. `view` is the one that the format will show.
bool check_conflicts(const Options *options, features asked, enum view_kind view,
		     const struct query *query, const struct format *format, GError **error);
