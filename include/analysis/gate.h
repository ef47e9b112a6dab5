// Whether the program got slower: the judgement behind --fail-above.
#pragma once

#include "analysis/table.h"

enum verdict { PASSED, UNDECIDED, FAILED };

// What a verdict rests on.
enum evidence {
	BY_TOTAL,
	BY_ROWS,           // the growth beside the functions that did not change
	BY_FASTEST_RUN,    // of each side
	BESIDE_PREEMPTION, // the total of --wall or --off-cpu, less what preemption may explain
	AS_THEY_STAND,     // the total, whose noise cannot be tested
};

// A function that grew or fell by much, and beyond noise.
struct mover {
	row_id row;
	struct measure measure;
	// The caller through which most of the growth came, or NO_ID, and that part as a fraction.
	row_id caller;
	double through_caller;
};

// Limit, growth and noise are in percent of the baseline's total cost, or in points of share.
typedef struct {
	const Table *table; // of functions, whatever rows the report has
	// What that needs where the report's will not do; else NULL.
	Table *own_table;
	Scope *own_scope;
	struct query own_query;
	double limit;

	// The rest is of the class with the worst verdict.
	uint32_t class;
	enum verdict verdict;
	enum evidence evidence;
	double growth;       // by that evidence
	double total_growth; // as measured, of everything or of what -i and -e leave
	// If UNDECIDED: the least growth that would be beyond noise, and how many runs a side would
	// bring that down to `growth`. That is 0 if preemption may explain it.
	double noise;
	unsigned runs_needed;
	GArray *movers; // most growth first
} Gate;

// Judges the comparison that a table shows. Fails if an input is damaged, or there is nothing to
// judge.
Gate *gate_new(const Table *table, double limit, GPtrArray *notices, GError **error);
void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)

// Such as "passed".
const char *verdict_word(enum verdict verdict);
