// What keeps a listing from being whole, gathered so that each cause makes one warning.
#pragma once

#include "symbols/source_files.h"

enum trouble {
	TROUBLE_NO_SOURCE,
	TROUBLE_WITHHELD_SOURCE,
	TROUBLE_NEWER_SOURCE,
	TROUBLE_OTHER_SOURCE,
	TROUBLE_SHORT_SOURCE,
	TROUBLE_NO_CODE,
	TROUBLES
};

// Its lists start out zeroed. The names must outlive it.
struct troubles {
	struct trouble_list {
		const char *first_names[5];
		unsigned count;
		double share;
	} of[TROUBLES];
	bool with_children; // the shares count what was called too, and so may overlap
};

// `share` is the fraction of the samples that the file or image has.
void troubles_add(struct troubles *troubles, enum trouble trouble, const char *name, double share);
// Adds whatever is wrong with a source file, which is NULL if it is withheld or unreadable.
// `last_line` is the highest that the debug information names.
void troubles_check_source(struct troubles *troubles, const SourceFile *text, bool is_withheld,
			   const char *name, uint64_t last_line, double share);
void troubles_tell(const struct troubles *troubles, GPtrArray *notices);
