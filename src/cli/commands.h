// The commands. Each takes the whole command line, with its own name first, and returns the exit
// status; if that is EXIT_FAILURE, *error says why.
#pragma once

#include "symbols/finder.h"

typedef int command(int argc, const char **argv, BinaryCache *binaries, GError **error);

command run_report;
