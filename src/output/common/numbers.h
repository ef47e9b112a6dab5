// Numbers as people read them. Each format_ function fills a buffer and returns the text's length.
#pragma once

#include "model/profile.h"

enum { NUMBER_SIZE = 48 };

// As printf's "%.*f", or "%+.*f". Returns the length.
size_t format_fixed(char text[NUMBER_SIZE], double number, int decimals, bool signed_);

// opreport's seven characters for a percentage, or more where it needs them.
size_t format_percent(char text[NUMBER_SIZE], double percent, bool signed_);

// The multiples in which an event's weights are told.
struct scale {
	const char *unit;  // NULL for plain numbers
	const char *title; // of a column of them: "time", "size" or "weight"
	unsigned step;
	const char *names[7]; // from the smallest, and then NULL
};

const struct scale *scale_of(const struct event *event);

// A weight in its unit, such as "1.50 s", "12.0 ms", "3.2 MiB" or "4.1 G". It is scaled to suit
// `like`, so that two weights can be told in the same unit.
size_t format_quantity(char text[NUMBER_SIZE], const struct event *event, double weight,
		       double like);

struct number_text {
	char text[NUMBER_SIZE];
};

// The same, scaled to suit itself.
struct number_text quantity_text(const struct event *event, double weight);
// The same for nanoseconds.
struct number_text duration_text(uint64_t duration);
// A weight with its sign.
size_t format_difference(char text[NUMBER_SIZE], const struct event *event, double weight);

// Without decimals if it is whole, and else with up to six.
size_t format_decimal(char text[NUMBER_SIZE], double number);
