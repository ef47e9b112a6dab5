// Numbers as people read them. Each function fills a buffer and returns the text's length.
#pragma once

#include "model/profile.h"

enum { NUMBER_SIZE = 48 };

// opreport's seven characters for a percentage, or more where it needs them.
size_t format_percent(char text[NUMBER_SIZE], double percent, bool signed_);

// A weight in its unit, such as "1.50 s", "12.0 ms", "3.2 MiB" or "4.1 G". It is scaled to suit
// `like`, so that two weights can be told in the same unit.
size_t format_quantity(char text[NUMBER_SIZE], const struct event *event, double weight,
		       double like);
// The same with its sign, scaled to suit itself.
size_t format_difference(char text[NUMBER_SIZE], const struct event *event, double weight);

// Without decimals if it is whole, and else with up to six.
size_t format_decimal(char text[NUMBER_SIZE], double number);

// What a column of an event's weights is headed by: "time", "size" or "weight".
const char *quantity_title(const struct event *event);
