// libdebuginfod, loaded only on request: linking it would slow every start.
#pragma once

#include "base/base.h"

typedef struct Debuginfod Debuginfod;

Debuginfod *debuginfod_open(GError **error);
void debuginfod_free(Debuginfod *client);

// The path of the downloaded or cached file, or NULL. The caller frees it.
char *debuginfod_fetch(Debuginfod *client, const char *build_id, bool executable);
