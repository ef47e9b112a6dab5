// What is wrong with an input, or worth knowing about it. Inputs that share a concern get one
// notice, which names them and adds up their shares.
#pragma once

#include "base/notices.h"

typedef struct Concerns Concerns;

// The notices must outlive the result, and may only be appended to meanwhile.
Concerns *concerns_new(GPtrArray *notices);
// The same for concerns that are to be told later. `stored` gets a text for each.
Concerns *concerns_new_stored(GPtrArray *stored);
void concerns_free(Concerns *concerns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Concerns, concerns_free)

struct concern {
	const char *input;  // its name
	double part, whole; // how much of it is affected, and out of how much
	const char *where;  // such as " at offset 12"; may be NULL
};

// The format starts with WARNING or NOTE, and concerns with equal texts are one. In the text,
// "{input}" stands for their names, "{part}" and "{whole}" for their sums, and "{share}" for the
// ratio of those. "{where}" is filled in only while one input has the concern.
void add_concern(Concerns *concerns, const struct concern *concern, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
// Tells such a text of an input, with a remark behind it. Any other text is ignored.
void add_stored_concern(Concerns *concerns, const char *input, const char *stored,
			const char *remark);
