// Files that no report may replace, because they could not be made again from one.
#pragma once

// What a regular file is, such as "an object file", if it is a program, a recording or part of
// one, a JIT map, or an archive, compressed or not. Otherwise NULL.
const char *import_kind_of_original(const char *path);
