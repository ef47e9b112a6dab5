// A text for each row of a table, laid out once for all the lines that show it.
#pragma once

#include "analysis/sections.h"

typedef struct RowTexts RowTexts;

// Takes over the text, which has the rows end to end, and `sizes`, which has a place for each row
// and one more.
RowTexts *row_texts_new(Writer *text, size_t *sizes, uint32_t row_count);
void row_texts_free(RowTexts *texts);

// Fills `spans` with the text of each line's row, and returns its first element.
const struct span *row_texts_of(const RowTexts *texts, const GArray *lines, GArray *spans);
