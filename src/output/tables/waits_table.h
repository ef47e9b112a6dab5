// The overview's table under --wall and --off-cpu: for each name of threads, the user's lines at
// which they spent their time, and what they did there. Idle threads then hide no others.
#pragma once

#include "my_spots.h"

typedef struct WaitsTable WaitsTable;

WaitsTable *waits_table_new(MySpots *spots);
void waits_table_free(WaitsTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaitsTable, waits_table_free)

// The titles, and then at most `most` lines. Each fits that width.
GPtrArray *waits_table_lines(const WaitsTable *table, unsigned most, long width);
// A comm: tag for the threads that are listed first. NULL if there are no others, or else the
// caller frees it.
char *waits_table_first_tag(const WaitsTable *table);
