#include "numbers.h"

#include "base/writer.h"

#include <math.h>
#include <stdio.h>

static void put_two_digits(char *text, unsigned number)
{
	text[0] = (char)('0' + number / 10);
	text[1] = (char)('0' + number % 10);
}

// printf takes as long as all the rest of a line, so it is kept for huge numbers, and for those so
// near a half that only exact arithmetic rounds them as it would.
size_t format_fixed(char text[NUMBER_SIZE], double number, int decimals, bool signed_)
{
	static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6 };
	double scaled =
		decimals < (int)G_N_ELEMENTS(powers) ? fabs(number) * powers[decimals] : NAN;
	if (!(scaled < 1e9) || fabs(scaled - (uint32_t)scaled - 0.5) < 1e-6) {
		snprintf(text, NUMBER_SIZE, signed_ ? "%+.*f" : "%.*f", decimals, number);
		return strlen(text);
	}
	char room[MOST_DIGITS], *end = room + sizeof room, *at = end;
	uint32_t digits = (uint32_t)(scaled + 0.5);
	for (int place = -decimals; digits || place <= 0; place++, digits /= 10) {
		if (!place && decimals)
			*--at = '.';
		*--at = (char)('0' + digits % 10);
	}
	if (signed_ || signbit(number))
		*--at = signbit(number) ? '-' : '+';
	memcpy(text, at, (size_t)(end - at));
	text[end - at] = '\0';
	return (size_t)(end - at);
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
	enum { WIDTH = 7 };
	if (percent == 0 || (percent == 100 && !signed_)) {
		memcpy(text, percent == 0 ? "      0" : "100.000", WIDTH + 1);
		return WIDTH;
	}
	if (!signed_ && percent <= 0.001 && format_tiny_percent(text, percent))
		return WIDTH;
	if (fabs(percent) > 0.001 && fabs(percent) < 1e15) {
		if (format_fixed(text, percent, 4, signed_) < WIDTH) {
			memmove(text + 1, text, WIDTH);
			text[0] = ' ';
		}
	} else {
		snprintf(text, NUMBER_SIZE, signed_ ? "%+7.1e" : "%7.1e", percent);
	}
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
	format_fixed(text, weight, decimals, false);
	g_strlcat(text, scale->names[steps], NUMBER_SIZE);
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
	g_strlcpy(text, weight > 0 ? "+" : "", NUMBER_SIZE);
	g_strlcat(text, quantity_text(event, weight).text, NUMBER_SIZE);
	return strlen(text);
}

size_t format_decimal(char text[NUMBER_SIZE], double number)
{
	// Six decimals, or as many as a tiny number needs for three digits.
	int decimals = number == 0 ? 0 : CLAMP(2 - (int)floor(log10(fabs(number))), 6, 15);
	char *end = text + format_fixed(text, number, decimals, false);
	while (strchr(text, '.') && strchr(".0", end[-1]))
		*--end = '\0';
	return (size_t)(end - text);
}
