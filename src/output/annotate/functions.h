// The code that an assembly listing shows: its images, their functions, and where the samples are.
#pragma once

#include "analysis/table.h"
#include "symbols/disassembly.h"

// An address with samples.
struct spot {
	uint64_t address;
	location_id location;
};

struct function {
	row_id row;
	GArray *spots; // by address
	// Each struct code_range to show, by address. There is none if its bytes are not known, and
	// there may be many for code without names, or that was compiled several times.
	GArray *ranges;
};

struct listed_image {
	const struct image *image;
	GArray *functions;        // hottest first
	Disassembly *disassembly; // NULL if no function has a range
};

// Returns a struct listed_image for each image of a row that the table shows, in the order of their
// hottest rows. objdump runs once for each, and for several at a time.
GArray *disassemble_shown_rows(const Table *table, const struct objdump *objdump, GError **error);
