// Sorts the arguments into the specifications of one or two sides.
#pragma once

#include "analysis/query.h"
#include "model/spec.h"
#include "options.h"

// The baseline's stays NULL unless there is a comparison. Free them whatever the outcome.
bool parse_specs(const Options *options, Spec *specs[SIDES], enum comparison *comparison,
		 GError **error);
