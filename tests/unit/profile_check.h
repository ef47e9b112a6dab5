// Whether every id of a profile is in range, and every record has the shape of its kind.
#pragma once

#include "base/limits.h"
#include "model/pasted.h"

#include <math.h>

static inline bool has_shape(const struct record *record)
{
	if (record->head.kind == RECORD_STACK)
		return record->depth <= MAX_STACK_DEPTH;
	return record->head.kind == RECORD_MOMENT ||
	       (record->head.kind <= RECORD_BASIC_BLOCK && record->depth == 2);
}

static inline bool check_statements(const Profile *profile, GError **error)
{
	uint32_t locations = profile->locations->count;
	for_each_in(const struct statement, statement, profile->pasted->statements) {
		if (statement->context >= profile->contexts->count || statement->own >= locations ||
		    (statement->other != NO_ID && statement->other >= locations) ||
		    !isfinite(statement->amount.weight))
			return fail(error, "a statement of a pasted report is malformed");
	}
	return true;
}

static inline bool profile_check(const Profile *profile, GError **error)
{
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		if (profile_symbol(profile, id)->image >= profile->images->count)
			return fail(error, "symbol %u has no image", id);
	}
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (profile_location(profile, id)->symbol >= profile->symbols->count)
			return fail(error, "location %u has no symbol", id);
	}
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const struct context *context = profile_context(profile, id);
		if (context->event >= profile->events->len ||
		    (context->application != NO_ID &&
		     context->application >= profile->images->count))
			return fail(error, "context %u has no event or application", id);
	}
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.context >= profile->contexts->count || !has_shape(&record) ||
		    !isfinite(record.amount.weight))
			return fail(error, "record %u is malformed", id);
		for (uint32_t i = 0; i < record.depth; i++) {
			if (record.frames[i] >= profile->locations->count)
				return fail(error, "record %u has a frame that is no location", id);
		}
	}
	return !profile->pasted || check_statements(profile, error);
}
