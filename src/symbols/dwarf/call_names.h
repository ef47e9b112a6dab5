// The name and places of a function or an inlined call, from its DWARF entry.
#pragma once

#include "entries.h"
#include "symbols/binary.h"

struct describer {
	int language; // of the unit that has the code
	Scopes *scopes;
	GStringChunk *strings; // takes the names that have to be made
	// Returns the path of a file by its number in the unit `holder`, or NULL.
	const char *(*file_of)(void *data, Dwarf_Die *holder, uint64_t file);
	void *data;
};

struct inlined_call describe_call(struct describer *describer, Dwarf_Die *entry);
