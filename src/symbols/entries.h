// What libdw leaves to its users when they read DWARF's tree of entries.
#pragma once

#include "base/base.h"

#include <elfutils/libdw.h>

// Is given an entry, and the number that was set for its parent. It may change that number for
// the entry's own children, and returns whether those are to be visited.
typedef bool entry_visitor(void *data, Dwarf_Die *entry, uint32_t *parent);

// Visits what is below `root` in the order of the file. The root's number is NO_ID.
void entries_walk(Dwarf_Die *root, entry_visitor *visit, void *data);

// Tells the names of functions with their namespaces and classes, which DWARF gives only by where
// their entries stand.
typedef struct Scopes Scopes;

// Returns where an entry is declared as "FILE:LINE", or NULL. The caller frees it.
typedef char *entry_placer(void *data, Dwarf_Die *entry);

Scopes *scopes_new(void);
void scopes_free(Scopes *scopes);
// Moves from a function to the namespace, class or function that declares it, if there is one.
bool scopes_step_out(Scopes *scopes, Dwarf_Die *entry);
// Returns a name such as "ns::Class::run" or "main::{lambda at a.cpp:7}::operator()", or NULL if
// the function has none. The caller frees it.
char *scopes_qualify(Scopes *scopes, Dwarf_Die *function, entry_placer *place, void *data);
