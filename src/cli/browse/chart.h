// A one-line chart of the samples over time, on which a stretch is chosen.
#pragma once

#include "page.h"

typedef struct {
	const Timeline *timeline; // NULL if no chart is open
	uint32_t cursor, anchor;  // slices; the second is NO_ID until one end is marked
} Chart;

// Of the page's samples, in as many slices as fit the width.
bool chart_open(Chart *chart, Answers *answers, const Page *page, unsigned width, GError **error);
void chart_move(Chart *chart, int64_t slices);
// The value of time: for what is chosen. The caller frees it.
char *chart_range(const Chart *chart);
// Writes the chart, and below it a line that points at what is chosen.
void chart_draw(const Chart *chart, Writer *out, unsigned width);
