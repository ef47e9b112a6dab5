// What the archive command says. `items` is an array of struct content.
#pragma once

#include "import/contents.h"

// Prints where each file comes from, on standard output.
void list_origins(const GPtrArray *items);
// Prints oparchive's remark on standard error, unless the directory is the usual one or NULL.
void tell_of_moved_session(const char *session_dir);

void note_what_was_packed(const Pack *pack, const GPtrArray *items, GPtrArray *notices);
// Takes a set of enum secret.
void note_secrets(unsigned secrets, GPtrArray *notices);
