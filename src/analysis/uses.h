// Which locations the records use, and how. Rows are made for those.
#pragma once

#include "analysis/rows.h"

// What the records say of a location. Its bits are those of struct row.
struct use {
	owner_id owner;
	uint8_t sampled, known;
	bool seen;
};

// The use of a record's first frame. The others are not sampled.
static inline struct use use_in(const Rows *rows, const struct record *record)
{
	uint8_t side = 1 << context_side(rows->scope->profile, record->head.context);
	bool is_stack = record->head.kind == RECORD_STACK;
	return (struct use){ .owner = rows_owner_of(rows, record->head.context),
			     .sampled = is_stack ? side : 0,
			     .known = is_stack || record->head.kind == RECORD_ARC ? side : 0 };
}

// A short cut, on all threads, for rows that have one owner. Fills in a use for each location, and
// one more for the samples without frames.
void find_uses_of_one_owner(const Rows *rows, struct use *uses);
