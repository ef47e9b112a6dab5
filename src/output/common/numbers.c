#include "numbers.h"

#include <math.h>
#include <stdio.h>

static void put_two_digits(char *text, unsigned number)
{
	text[0] = (char)('0' + number / 10);
	text[1] = (char)('0' + number % 10);
}

// As "%7.1e" does, but quickly, since most rows of a large report are this small. Returns false for
// other values, and where rounding is in doubt.
static bool format_tiny_percent(char text[NUMBER_SIZE], double percent)
{
	unsigned exponent = 3;
	double digits = percent * 10000;
	for (; digits > 1e-5 && digits < 10; exponent++)
		digits *= 10;
	if (exponent == 3 || !(digits > 10.01 && digits < 99.49) ||
	    fabs(digits - floor(digits) - 0.5) < 1e-6)
		return false;
	g_strlcpy(text, "0.0e-00", NUMBER_SIZE);
	put_two_digits(text + 1, (unsigned)(digits + 0.5));
	text[0] = text[1];
	text[1] = '.';
	put_two_digits(text + strlen("0.0e-"), exponent);
	return true;
}

size_t format_percent(char text[NUMBER_SIZE], double percent, bool signed_)
{
	enum { WIDTH = 7, POINT = 2 };
	if (percent == 0 || (percent == 100 && !signed_)) {
		memcpy(text, percent == 0 ? "      0" : "100.000", WIDTH + 1);
		return WIDTH;
	}
	// printf takes as long as all the rest of a line, so it is kept for the rare values, and
	// for those so near a half that only exact arithmetic rounds them as it would.
	double scaled = percent * 10000;
	if (!signed_ && percent > 0.001 && percent < 99.9999 &&
	    fabs(scaled - (unsigned)scaled - 0.5) > 1e-6) {
		unsigned digits = (unsigned)(scaled + 0.5), whole = digits / 10000;
		put_two_digits(text, whole);
		if (whole < 10)
			text[0] = ' ';
		text[POINT] = '.';
		put_two_digits(text + POINT + 1, digits / 100 % 100);
		put_two_digits(text + POINT + 3, digits % 100);
		text[WIDTH] = '\0';
		return WIDTH;
	}
	if (!signed_ && format_tiny_percent(text, percent))
		return WIDTH;
	if (fabs(percent) > 0.001 && fabs(percent) < 1e15)
		snprintf(text, NUMBER_SIZE, signed_ ? "%+7.4f" : "%7.4f", percent);
	else
		snprintf(text, NUMBER_SIZE, signed_ ? "%+7.1e" : "%7.1e", percent);
	if (g_str_has_prefix(text, "100."))
		text[WIDTH] = '\0';
	return strlen(text);
}

static const struct scale scales[] = {
	{ UNIT_NANOSECONDS, "time", 1000, { " ns", " us", " ms", " s" } },
	{ UNIT_BYTES, "size", 1024, { " B", " KiB", " MiB", " GiB", " TiB", " PiB" } },
	{ NULL, "weight", 1000, { "", " k", " M", " G", " T", " P" } },
};

const struct scale *scale_of(const struct event *event)
{
	const struct scale *scale = scales;
	while (scale->unit && g_strcmp0(scale->unit, event->unit))
		scale++;
	return scale;
}

size_t format_quantity(char text[NUMBER_SIZE], const struct event *event, double weight,
		       double like)
{
	if (event->shares_only)
		return g_strlcpy(text, "-", NUMBER_SIZE);
	if (weight == 0)
		return g_strlcpy(text, "0", NUMBER_SIZE);
	const struct scale *scale = scale_of(event);
	unsigned steps = 0;
	// A small count is shorter than its rounded form.
	bool is_small_count = !scale->unit && fabs(like) < 10000;
	for (like = fabs(like); !is_small_count && like >= 999.5 && scale->names[steps + 1];
	     steps++) {
		like /= scale->step;
		weight /= scale->step;
	}
	// Times get three digits, and the rest one decimal.
	int decimals = scale != scales ? 1 : like < 9.995 ? 2 : like < 99.95 ? 1 : 0;
	if (!steps)
		decimals = weight == floor(weight) ? 0 : 2;
	snprintf(text, NUMBER_SIZE, "%.*f%s", decimals, weight, scale->names[steps]);
	return strlen(text);
}

struct number_text quantity_text(const struct event *event, double weight)
{
	struct number_text quantity;
	format_quantity(quantity.text, event, weight, weight);
	return quantity;
}

struct number_text duration_text(uint64_t duration)
{
	return quantity_text(&(struct event){ .unit = UNIT_NANOSECONDS }, (double)duration);
}

size_t format_difference(char text[NUMBER_SIZE], const struct event *event, double weight)
{
	g_snprintf(text, NUMBER_SIZE, "%s%s", weight > 0 ? "+" : "",
		   quantity_text(event, weight).text);
	return strlen(text);
}

size_t format_decimal(char text[NUMBER_SIZE], double number)
{
	// Six decimals, or as many as a tiny number needs for three digits.
	int decimals = number == 0 ? 0 : CLAMP(2 - (int)floor(log10(fabs(number))), 6, 15);
	snprintf(text, NUMBER_SIZE, "%.*f", decimals, number);
	char *end = text + strlen(text);
	while (strchr(text, '.') && strchr(".0", end[-1]))
		*--end = '\0';
	return (size_t)(end - text);
}
