// The way by which most samples reached a function, for the overview.
#pragma once

#include "output/format.h"

// Whether a record is a stack that the overview's figures count: of the first class and the new
// profile.
static inline bool is_first_class_stack(const Scope *scope, const struct record *record)
{
	return record->head.kind == RECORD_STACK &&
	       is_of_side(scope, record->head.context, SIDE_MAIN);
}

// What those weigh together.
static inline double first_class_weight(const Table *table)
{
	return side_amount(scope_side(table->scope, 0, SIDE_MAIN), table_wholes(table)).weight;
}

struct path_step {
	row_id row;
	bool recurs; // it called itself, perhaps through functions that the path leaves out
};

struct hot_path {
	GArray *steps; // from the function out through its heaviest callers
	double share;  // of all samples, that took the whole path; NAN where only arcs are known
	bool goes_on;  // there are further callers, but too few samples share any of them
};

// `with_callees` counts the stacks that go on from the row too. The caller frees `steps`.
struct hot_path hot_path_to(const View *view, row_id row, bool with_callees);
