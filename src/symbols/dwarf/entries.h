// What libdw leaves to its users when they read DWARF's tree of entries.
#pragma once

#include "../common/ranges.h"

#include <elfutils/libdw.h>

// These also look in the entries that this one completes or is an instance of. Use them in place of
// dwarf_attr_integrate() and dwarf_diename(), which lose their way in the output of `dwz -5`.
Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *room);
const char *entry_name(Dwarf_Die *entry);
const char *entry_mangled_name(Dwarf_Die *entry);
bool entry_is_external(Dwarf_Die *entry);

// Appends a struct range with that item for each stretch of the entry's code. Fails if libdw does.
bool entry_add_ranges(Dwarf_Die *entry, uint32_t item, GArray *ranges);

// Is given an entry, and the number that was set for its parent. It may change that number for
// the entry's own children, and returns whether those are to be visited.
typedef bool entry_visitor(void *data, Dwarf_Die *entry, uint32_t *parent);

// Visits what is below `root` in the order of the file. The root's number is NO_ID. Fails if
// libdw could not read it all.
bool entries_walk(Dwarf_Die *root, entry_visitor *visit, void *data);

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
