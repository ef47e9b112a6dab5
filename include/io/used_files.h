// The files that this run has read, which its output must not replace. file_open_regular() and
// stream_open() add each file that they open. Any thread may call these.
#pragma once

#include "base/base.h"

#include <sys/stat.h>

void used_files_add(const struct stat *file);
bool used_files_have(const struct stat *file);
