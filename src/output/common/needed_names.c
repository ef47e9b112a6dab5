#include "needed_names.h"

#include "model/pasted.h"

static image_id image_of(const Scope *scope, location_id location)
{
	return scope->identities->image_of[location_symbol(scope->profile, location)->image];
}

static bool calls_into_another_image(const Scope *scope)
{
	const bool *excluded = scope->selection->excluded;
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		for (uint32_t i = 0; record.head.kind <= RECORD_ARC && i + 1 < record.depth; i++) {
			location_id callee = record.frames[i], caller = record.frames[i + 1];
			if (image_of(scope, callee) != image_of(scope, caller) &&
			    !(excluded &&
			      excluded[profile_location(scope->profile, callee)->symbol]))
				return true;
		}
	}
	return false;
}

bool needs_image_names(const View *view, bool by_all_rows)
{
	const Table *table = view->table;
	const struct query *query = table->scope->query;
	const Profile *profile = table->scope->profile;
	if (table->rows->keys.owner != BY_APPLICATION)
		return true;
	// opreport takes a callee's application to be its caller's image. Such a row has no
	// samples, so it calls for this column unless a threshold cuts it.
	if (query->merge_libraries)
		return view->graph && query->threshold == 0 &&
		       calls_into_another_image(table->scope);
	if ((pasted_layout(profile, SIDE_MAIN).image_column ||
	     pasted_layout(profile, SIDE_BASELINE).image_column))
		return true;
	for_each_in(const row_id, row, by_all_rows ? table->ordering->all : table_shown(table)) {
		const struct row_key *key = &row_at(table->rows, *row)->key;
		if (key->application != key->image &&
		    (key->application != NO_ID ||
		     strcmp(profile_image(profile, key->image)->path, UNKNOWN_IMAGE) != 0))
			return true;
	}
	return false;
}

// Notes an application of a series. Returns whether `first` had another one for it.
static bool is_second(image_id *first, uint32_t series, image_id application)
{
	if (series == NO_ID || application == NO_ID)
		return false;
	if (first[series] == NO_ID)
		first[series] = application;
	return first[series] != application;
}

// With --merge=lib each image is its own application. An arc belongs to its caller's.
static bool images_share_a_class(const Scope *scope)
{
	g_autofree image_id *first = ids_new(scope->classes->series_count);
	uint32_t most = query_shows_calls(scope->query) ? UINT32_MAX : 1;
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		for (uint32_t i = record.head.kind == RECORD_ARC ? 1 : 0;
		     i < MIN(record.depth, most); i++) {
			if (is_second(first, scope_series(scope, record.head.context),
				      image_of(scope, record.frames[i])))
				return true;
		}
	}
	return false;
}

static bool applications_share_a_class(const Table *table)
{
	const Scope *scope = table->scope;
	g_autofree image_id *first = ids_new(scope->classes->series_count);
	for (context_id id = 0; id < scope->profile->contexts->count; id++) {
		uint32_t series = scope_series(scope, id);
		if (series == NO_ID || !scope->selection->used[id])
			continue;
		image_id application = owner_at(table->rows->owners, rows_owner_of(table->rows, id))
					       ->key.application;
		if (is_second(first, series, application))
			return true;
	}
	return false;
}

bool needs_application_names(const Table *table)
{
	const Scope *scope = table->scope;
	const Rows *rows = table->rows;
	if (rows->keys.owner != BY_APPLICATION)
		return false;
	// Applications that each have a class to themselves need no name.
	if (scope->query->merge_libraries)
		return images_share_a_class(scope);
	return applications_share_a_class(table) ||
	       (!scope->identities->across_builds &&
		pasted_layout(scope->profile, SIDE_MAIN).application_column);
}

bool needs_wide_addresses(const View *view)
{
	const Profile *profile = view->scope->profile;
	if (view->branches) {
		for_each_in(const uint32_t, id, view->branches->shown) {
			if (branch_names(view->branches, *id, FROM).address > UINT32_MAX ||
			    branch_names(view->branches, *id, TO).address > UINT32_MAX)
				return true;
		}
		return false;
	}
	for_each_in(const row_id, row, table_shown(view->table)) {
		if (table_names(view->table, *row).address > UINT32_MAX)
			return true;
	}
	return pasted_layout(profile, SIDE_MAIN).wide_addresses ||
	       pasted_layout(profile, SIDE_BASELINE).wide_addresses;
}
