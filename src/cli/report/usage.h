// The options of a report.
#pragma once

#include "../options.h"

struct usage report_usage(bool as_opreport);

// The words of --sort.
extern const struct choice sort_keys[];
