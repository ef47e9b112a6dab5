// Programs whose generated code has no names unless they are asked for: node, Python and Java.
#pragma once

#include "base/base.h"

// Each says which switch names the functions, or returns NULL if none is missing.
// The command is one that would be run with our environment.
const char *advice_for_command(const char *const *command);
const char *advice_for_process(pid_t pid);
