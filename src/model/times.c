#include "model/times.h"

#include <math.h>

#define SECOND UINT64_C(1000000000)
#define WHOLE (100 * SECOND) // as the value of a bound in percent
#define LONGEST 1e19L        // fits 64 bits, with room to spare

enum { MICROSECOND = 1000, LEAST_ROUND_SLICE = 1000000 };

static const struct {
	const char *name;
	uint64_t length;
} units[] = {
	{ "ns", 1 },     { "us", MICROSECOND }, { "\u00b5s", MICROSECOND }, { "ms", 1000000 },
	{ "s", SECOND }, { "m", 60 * SECOND },  { "min", 60 * SECOND },     { "h", 3600 * SECOND },
	{ "", SECOND },  { "%", WHOLE / 100 },
};

// What follows the number.
static const char *unit_of(const char *text)
{
	return text + strspn(text, "0123456789.");
}

// A bound without a unit has `usual_unit`.
static bool parse_bound(const char *text, const char *usual_unit, struct time_bound *bound)
{
	*bound = (struct time_bound){ BOUND_OPEN, 0 };
	if (!*text)
		return true;
	char *end;
	long double number = strtold(text, &end); // A double would round stamps of the time of day.
	const char *unit = *end ? end : usual_unit;
	for (size_t i = 0; end != text && i < G_N_ELEMENTS(units); i++) {
		long double value = roundl(number * (long double)units[i].length);
		if (strcmp(unit, units[i].name) != 0 || !(value >= 0 && value < LONGEST))
			continue;
		bound->kind = !*unit ? BOUND_PLAIN : *unit == '%' ? BOUND_PERCENT : BOUND_WITH_UNIT;
		bound->value = (uint64_t)value;
		return bound->kind != BOUND_PERCENT || bound->value <= WHOLE;
	}
	return false;
}

bool parse_duration(const char *text, uint64_t *duration)
{
	struct time_bound bound;
	bool is_valid = parse_bound(text, "", &bound) && bound.kind != BOUND_PERCENT;
	*duration = bound.value;
	return is_valid && *duration > 0;
}

char *seconds_text(uint64_t time, uint64_t step)
{
	int decimals = 0;
	uint64_t last_digit = SECOND;
	for (; step % last_digit; last_digit /= 10)
		decimals++;
	if (!decimals)
		return g_strdup_printf("%" PRIu64, time / SECOND);
	return g_strdup_printf("%" PRIu64 ".%0*" PRIu64, time / SECOND, decimals,
			       time % SECOND / last_digit);
}

char *stretch_text(struct stretch stretch, uint64_t step)
{
	g_autofree char *start = seconds_text(stretch.start, step);
	g_autofree char *end = seconds_text(stretch.end, step);
	return g_strconcat(start, "-", end, NULL);
}

bool time_range_parse(const char *text, struct time_range *range)
{
	const char *dash = strchr(text, '-');
	if (!dash)
		return false;
	g_autofree char *from = g_strndup(text, (size_t)(dash - text));
	const char *unit = unit_of(dash + 1);
	// "60-61%" and "20-30ms" give the unit once.
	if (!parse_bound(dash + 1, "", &range->to) ||
	    !parse_bound(from, g_ascii_tolower(*unit) == 'e' ? "" : unit, &range->from))
		return false;
	bool are_alike = (range->from.kind == BOUND_PERCENT) == (range->to.kind == BOUND_PERCENT);
	return !are_alike || !range->to.kind || range->from.value <= range->to.value;
}

// The least and the greatest time that the range states, if these may be stamps.
static bool may_be_stamps(struct time_range range, struct stamps *stated)
{
	*stated = (struct stamps){ range.from.kind ? range.from.value : range.to.value,
				   range.to.kind ? range.to.value : range.from.value };
	return range.from.kind <= BOUND_PLAIN && range.to.kind <= BOUND_PLAIN && stated->first > 0;
}

bool time_range_needs_last(struct time_range range, uint64_t first)
{
	struct stamps stated;
	return range.from.kind == BOUND_PERCENT || range.to.kind == BOUND_PERCENT ||
	       (may_be_stamps(range, &stated) && stated.last + MICROSECOND > first);
}

static uint64_t place_bound(struct time_bound bound, uint64_t duration)
{
	return bound.kind == BOUND_PERCENT
		       ? (uint64_t)((long double)duration * (long double)bound.value / WHOLE)
		       : bound.value;
}

struct stretch time_range_place(struct time_range range, struct stamps stamps)
{
	uint64_t duration = stamps.last - stamps.first;
	bool is_open =
		!range.to.kind || (range.to.kind == BOUND_PERCENT && range.to.value == WHOLE);
	struct stretch stretch = { place_bound(range.from, duration),
				   is_open ? UINT64_MAX : place_bound(range.to, duration) };
	struct stamps stated;
	if (!may_be_stamps(range, &stated) || stated.first <= duration ||
	    stated.first > stamps.last || stated.last + MICROSECOND <= stamps.first)
		return stretch;
	// As in perf, the sample with the last stamp belongs to the range. perf prints it cut to
	// microseconds.
	stretch.start -= MIN(stretch.start, stamps.first);
	if (!is_open)
		stretch.end += (stretch.end % MICROSECOND ? 1 : MICROSECOND) - stamps.first;
	return stretch;
}

uint64_t round_slice(struct stretch stretch, unsigned most)
{
	static const unsigned steps[] = { 1, 2, 5 };
	for (uint64_t power = LEAST_ROUND_SLICE;; power *= 10) {
		for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
			uint64_t length = steps[i] * power;
			if (count_slices(stretch, length) <= most)
				return length;
		}
	}
}

// Two does not divide five, so only the steps 1 and 5 divide all longer round lengths.
uint64_t fine_slice(uint64_t so_far, unsigned most)
{
	uint64_t limit = so_far / most, power = LEAST_ROUND_SLICE;
	while (power <= limit / 10)
		power *= 10;
	return 5 * power <= limit ? 5 * power : power;
}
