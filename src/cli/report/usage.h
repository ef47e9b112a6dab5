// The options of a report.
#pragma once

#include "../options.h"

struct usage report_usage(bool as_opreport);
