#pragma once

#include "base/base.h"

#include <archive.h>

// Writes `entry`, which was just read, and all that follow below the empty `directory`. Only
// directories, regular files and links are made, and nothing leads outside. If the archive is
// damaged or cut short, what came before is kept and *damage says why.
bool unpack_archive(struct archive *archive, struct archive_entry *entry, const char *directory,
		    char **damage, GError **error);
