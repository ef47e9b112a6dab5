// Fuzz targets for the files that lie beside a recording, which no whole input reaches.
#pragma once

#include "base/span.h"

void fuzz_jitdump(struct span data);
