// Which functions a text means that the user gave to -i, -e, --focus, --ignore or --hide.
#pragma once

#include "analysis/query.h"

// Remembers what it has worked out about the profile's names.
typedef struct Search Search;

Search *search_new(const Profile *profile, const struct query *query, GPtrArray *notices);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

// The source file that defines a function, or NULL.
const char *search_file_of(Search *search, symbol_id symbol);
// Does what glob_names_file() does, and remembers the answers for the last glob. `file` may be
// NULL.
bool search_file_matches(Search *search, const char *glob, const char *file);

// Each of these returns by symbol whether it is meant, and the caller frees that. Both find a
// function by its mangled, its whole or its short name, by a label with parts left out, by
// image:GLOB and by file:GLOB. A name also means the clones that a compiler made of it. What
// means nothing gets a warning.

// The items of -i or -e, which may be globs too. `option` is NULL for annotate's arguments, for
// which the last part of a name will do.
bool *search_names(Search *search, const GPtrArray *items, const char *option);
// A text that may be a regular expression too. Fails if it is neither that nor a name.
bool *search_pattern(Search *search, const char *text, const char *option, GError **error);
