// libdebuginfod is loaded only on request, because linking it would slow every start.
#pragma once

#include "base/base.h"

typedef struct Debuginfod Debuginfod;

Debuginfod *debuginfod_open(GError **error);
void debuginfod_free(Debuginfod *client);

// These return the path of the downloaded or cached file, or NULL. The caller frees it.
char *debuginfod_fetch(Debuginfod *client, const char *build_id, bool executable);
char *debuginfod_fetch_source(Debuginfod *client, const char *build_id, const char *source);
