// A class is one group of a report's columns: an event, or an event in one thread, process or CPU.
// In a comparison it has two sides, and a side may have several runs. Samples are added up for each
// class, side and run apart; each such sum belongs to a series.
#pragma once

#include "analysis/selection.h"
#include "analysis/sums.h"

struct class_side {
	struct event event; // as the query weighs it
	event_id event_id;
	struct labels labels;
	// Its series, one for each run. Outside a comparison the baseline has none.
	uint32_t first_series, runs;
};

struct class
{
	struct class_side sides[SIDES];
	// Whether the two sides' weights measure the very same thing. If not, only shares compare.
	bool same_event;
};

typedef struct {
	struct class *each;
	Interner *labels; // those of the classes
	uint32_t count, series_count;
	uint32_t *series_of;       // by context; NO_ID if it is in no class
	uint32_t *first_of_side;   // by series: the first of its class and side
	struct amount *everything; // by series: all samples, whatever the filters
} Classes;

// An event that only one side of a comparison has is left out, with a note.
Classes *classes_new(const Profile *profile, const struct query *query, const Selection *selection,
		     GPtrArray *notices, GError **error);
void classes_free(Classes *classes);

// The sum over a side's runs.
static inline struct amount side_amount(const struct class_side *side, struct amounts amounts)
{
	if (amounts.of_sides && side->runs)
		return amounts.of_sides[side->first_series];
	struct amount sum = { 0 };
	uint32_t end = amounts_index(amounts, side->first_series + side->runs);
	for (uint32_t i = amounts_index(amounts, side->first_series); i < end; i++)
		amount_add(&sum, amounts.values[i]);
	return sum;
}

// The mean over a side's runs.
static inline double side_weight(const struct class_side *side, struct amounts amounts)
{
	double sum = side_amount(side, amounts).weight;
	return side->runs > 1 ? sum / side->runs : sum;
}
