// How much of each image has names on each side of a comparison. A function that only one side can
// name would look new or gone.
#include "matching.h"

#include "base/notices.h"
#include "model/names.h"

#include <math.h>

// These are shares of an image's weight. A stripped file still names what it exports.
#define NEARLY_NONE 0.1
#define MOST 0.5
// Of a side's weight. A smaller image may lack names by chance.
#define NOTABLE_SHARE 0.01

struct weights {
	double all, named, made_up;
};

// An image's weights on one side. One that has no own samples is judged by its calls.
struct naming {
	struct weights own, calls;
};

static bool has_name(const struct symbol *symbol)
{
	return symbol->name && *symbol->name && !is_made_up_name(symbol->name);
}

static void add_weight(struct weights *weights, const struct symbol *symbol, double weight)
{
	weights->all += weight;
	weights->named += has_name(symbol) ? weight : 0;
	weights->made_up += symbol->name && is_made_up_name(symbol->name) ? weight : 0;
}

// Fills `namings`, which has an item for each side of each image, and adds up each side's weight.
static void weigh(const struct matching *matching, struct naming (*namings)[SIDES], double *totals)
{
	const Profile *profile = matching->profile;
	g_autofree struct {
		double own[SIDES], calls[SIDES];
	} *sums = g_malloc0_n(profile->locations->count + 1, sizeof *sums);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind != RECORD_STACK || !record.depth)
			continue;
		enum side side = context_side(profile, record.head.context);
		double weight = fabs(record.amount.weight);
		totals[side] += weight;
		sums[*record.frames].own[side] += weight;
		for (uint32_t i = 1; i < record.depth; i++)
			sums[record.frames[i]].calls[side] += weight;
	}
	for (location_id id = 0; id < profile->locations->count; id++) {
		const struct symbol *symbol = location_symbol(profile, id);
		for (enum side side = 0; side < SIDES; side++) {
			struct naming *naming = &namings[matching->image_of[symbol->image]][side];
			add_weight(&naming->own, symbol, sums[id].own[side]);
			add_weight(&naming->calls, symbol, sums[id].calls[side]);
		}
	}
}

static bool lacks_any_name(const Profile *profile)
{
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		if (!has_name(profile_symbol(profile, id)))
			return true;
	}
	return false;
}

static struct name_gap gap_of(const struct weights *weights, const double *totals)
{
	for (enum side side = 0; side < SIDES; side++) {
		double named = weights[side].named / weights[side].all;
		double elsewhere = weights[!side].named / weights[!side].all;
		bool is_total = named < NEARLY_NONE && elsewhere > MOST;
		bool is_partial = (1 - named) * weights[side].all > NOTABLE_SHARE * totals[side] &&
				  1 - elsewhere < NEARLY_NONE * (1 - named);
		if (weights[side].all > NOTABLE_SHARE * totals[side] && (is_total || is_partial))
			return (struct name_gap){ 1 << side, is_total };
	}
	return (struct name_gap){ 0 };
}

// By image, whether the two sides may have their names from different files. One file gives the
// same names to both, so there the samples have moved.
static bool *find_other_names(const struct matching *matching)
{
	const Profile *profile = matching->profile;
	uint32_t count = profile->images->count;
	bool *has_other_names = g_new0(bool, count + 1);
	for (image_id id = 0; id < count; id++) {
		const Binary *binary = profile_image(profile, id)->binary;
		image_id leader = matching->image_of[id];
		has_other_names[leader] |=
			!binary || binary != profile_image(profile, leader)->binary;
	}
	// A pprof file brings the names that it was written with, whatever file is found now.
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		has_other_names[matching->image_of[symbol->image]] |=
			symbol->name && symbol->location != NO_ID &&
			!profile_location(profile, symbol->location)->origin;
	}
	for (image_id id = 0; id < count; id++)
		has_other_names[id] &=
			image_kind_of(span_of(profile_image(profile, id)->path)) != IS_UNKNOWN;
	return has_other_names;
}

struct name_gap *find_name_gaps(const struct matching *matching, const bool *rebuilt,
				GPtrArray *notices)
{
	const Profile *profile = matching->profile;
	uint32_t count = profile->images->count;
	struct name_gap *found = g_new0(struct name_gap, count + 1);
	if (matching->strictness != ANY_BUILD || !lacks_any_name(profile))
		return found;
	g_autofree bool *has_other_names = find_other_names(matching);
	if (!memchr(has_other_names, true, count))
		return found;
	g_autofree struct naming(*namings)[SIDES] = g_malloc0_n(count + 1, sizeof *namings);
	double totals[SIDES] = { 0 };
	weigh(matching, namings, totals);
	for (image_id id = 0; id < count; id++) {
		const struct image *image = profile_image(profile, id);
		struct weights weights[SIDES];
		bool has_made_up = false;
		for (enum side side = 0; side < SIDES; side++) {
			const struct naming *naming = &namings[id][side];
			weights[side] = naming->own.all > 0 ? naming->own : naming->calls;
			has_made_up |= naming->own.made_up > NOTABLE_SHARE * totals[side];
		}
		if (!has_other_names[id])
			continue;
		found[id] = gap_of(weights, totals);
		const char *side = found[id].sides == ON_MAIN ? "new profile" : "baseline";
		if (found[id].is_total)
			add_notice(notices,
				   NOTE "%s is compared as a whole, as its functions have no names "
					"in the %s",
				   image->name, side);
		else if (found[id].sides)
			add_notice(notices,
				   NOTE "the functions of %s that have no names in the %s are "
					"compared as one row",
				   image->name, side);
		else if (has_made_up && rebuilt[id])
			add_notice(notices,
				   NOTE
				   "the functions without names in %s are compared as one row, as "
				   "their addresses differ from build to build",
				   image->name);
	}
	return found;
}
