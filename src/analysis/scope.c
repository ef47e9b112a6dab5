#include "analysis/scope.h"

#include "base/limits.h"
#include "model/names.h"
#include "model/pasted.h"

// Why the weights of the two sides cannot be set against each other, or NULL if they can.
static const char *obstacle_to_cost(const Scope *scope)
{
	if (query_shows_branches(scope->query))
		return "branch records have no cost";
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		if (!scope->classes->each[class].same_event)
			return "the two sides did not count the same event";
		for (enum side side = 0; side < SIDES; side++) {
			const struct event *event = &scope_side(scope, class, side)->event;
			if (event->shares_only)
				return "a pasted report gives only percentages";
		}
	}
	return NULL;
}

// As a rule, nothing says for how long the program in a pasted report ran.
static bool tells_whole_runs(const Profile *profile)
{
	for_each_in(const struct run, run, profile->runs) {
		if (run->kind == RUN_PASTED && !pasted_layout(profile, run->side).is_of_whole_run)
			return false;
	}
	return true;
}

static bool settle_computation(Scope *scope, GError **error)
{
	const struct query *query = scope->query;
	const char *obstacle = obstacle_to_cost(scope);
	scope->computation = query->computation;
	if (scope->computation == COMPUTE_DEFAULT)
		scope->computation = query->comparison == COMPARE_BASELINE && !obstacle &&
						     tells_whole_runs(scope->profile)
					     ? COMPUTE_COST
					     : COMPUTE_DELTA;
	scope->by_cost = !obstacle && scope->computation != COMPUTE_DELTA;
	return scope->computation != COMPUTE_COST || !obstacle ||
	       fail(error, "--compute=cost: %s; --compute=delta compares shares", obstacle);
}

static bool check_counts(const Scope *scope, GError **error)
{
	for (uint32_t class = 0; scope->query->by_samples && class < scope->classes->count;
	     ++class) {
		for (enum side side = 0; side < SIDES; side++) {
			if (scope_side(scope, class, side)->event.uncounted)
				return fail(
					error,
					"--weight=samples: the input does not count the samples "
					"of %s",
					scope_side(scope, class, side)->event.name);
		}
	}
	return true;
}

static bool settle_slice(Scope *scope, GError **error)
{
	const Profile *profile = scope->profile;
	if (!(scope->query->keys.owner & BY_TIME))
		return true;
	scope->slice = scope->query->slice ?: profile_round_slice(profile, SLICES_OF_SCREEN);
	if (count_slices(profile_times(profile, SIDES), scope->slice) > MAX_SLICES)
		return fail(error, TOO_MANY_SLICES);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct stretch stored = label_slice(profile_context(profile, id)->labels);
		if (stored.end <= slice_at(stored.start, scope->slice).end)
			continue;
		g_autofree char *length =
			seconds_text(stretch_length(stored), stretch_length(stored));
		return fail(error,
			    "the input was stored in slices of %s s; --slice must be a multiple",
			    length);
	}
	return true;
}

// A row goes by the name in one build, and -i may have given that in the other.
static void include_counterparts(const Scope *scope)
{
	bool *excluded = scope->selection->excluded;
	for (symbol_id id = 0; id < scope->profile->symbols->count; id++) {
		symbol_id leader = scope->identities->symbol_of[id];
		if (leader != NO_ID && profile_symbol(scope->profile, leader)->name)
			excluded[leader] &= excluded[id];
	}
}

static bool lacks_images(const Profile *profile, enum side side)
{
	if (profile->images->count == 1 && !strcmp(profile_image(profile, 0)->path, UNKNOWN_IMAGE))
		return true;
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (!record.depth || context_side(profile, record.head.context) != side)
			continue;
		image_id image = location_symbol(profile, record.frames[0])->image;
		if (strcmp(profile_image(profile, image)->path, UNKNOWN_IMAGE) != 0)
			return pasted_layout(profile, side).lacks_images;
	}
	return true;
}

Scope *scope_new(const Profile *profile, const struct query *query, GPtrArray *notices,
		 GError **error)
{
	Scope *scope = g_new0(Scope, 1);
	scope->profile = profile;
	scope->query = query;
	if (!(scope->selection = selection_new(profile, query, notices, error)) ||
	    !(scope->classes = classes_new(profile, query, scope->selection, notices, error)) ||
	    !settle_computation(scope, error) || !check_counts(scope, error) ||
	    !settle_slice(scope, error)) {
		scope_free(scope);
		return NULL;
	}
	for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++)
		scope->lacks_images[side] = lacks_images(profile, side);
	scope->identities = identities_new(profile, query, notices);
	if (scope->identities->across_builds && has_any(query->include) && !has_any(query->exclude))
		include_counterparts(scope);
	if (query->short_names) {
		scope->short_names = g_ptr_array_new_full(profile->symbols->count, g_free);
		for (symbol_id id = 0; id < profile->symbols->count; id++)
			g_ptr_array_add(scope->short_names,
					short_name(profile_symbol(profile, id)->shown));
	}
	return scope;
}

void scope_free(Scope *scope)
{
	g_clear_pointer(&scope->short_names, g_ptr_array_unref);
	g_clear_pointer(&scope->identities, identities_free);
	g_clear_pointer(&scope->classes, classes_free);
	g_clear_pointer(&scope->selection, selection_free);
	g_free(scope);
}

bool scope_check_size(const Scope *scope, size_t count, GError **error)
{
	uint32_t columns = scope->classes->count;
	return count <= MAX_TABLE_CELLS / columns ||
	       fail(error,
		    "%zu rows in %u columns are more than the limit of %d cells; use --by or "
		    "--merge",
		    count, columns, MAX_TABLE_CELLS);
}
