#include "needed_names.h"

#include "model/pasted.h"

bool needs_image_names(const Table *table)
{
	const Profile *profile = table->scope->profile;
	if (table->rows->keys.owner != BY_APPLICATION)
		return true;
	if (!table->scope->query->merge_libraries &&
	    (pasted_layout(profile, SIDE_MAIN).image_column ||
	     pasted_layout(profile, SIDE_BASELINE).image_column))
		return true;
	for_each_in(const row_id, row, table_shown(table)) {
		const struct row_key *key = &row_at(table->rows, *row)->key;
		if (key->application != key->image &&
		    (key->application != NO_ID ||
		     strcmp(profile_image(profile, key->image)->path, UNKNOWN_IMAGE) != 0))
			return true;
	}
	return false;
}

// Applications that each have a class to themselves need no name.
static bool share_a_class(const Table *table)
{
	const Scope *scope = table->scope;
	g_autofree image_id *first = ids_new(scope->classes->series_count);
	for (context_id id = 0; id < scope->profile->contexts->count; id++) {
		uint32_t series = scope_series(scope, id);
		if (series == NO_ID || !scope->selection->used[id])
			continue;
		image_id application = owner_at(table->rows->owners, rows_owner_of(table->rows, id))
					       ->key.application;
		if (application == NO_ID)
			continue;
		if (first[series] != NO_ID && first[series] != application)
			return true;
		first[series] = application;
	}
	return false;
}

bool needs_application_names(const Table *table)
{
	const Scope *scope = table->scope;
	const Rows *rows = table->rows;
	if (rows->keys.owner != BY_APPLICATION)
		return false;
	for (row_id row = 1; scope->query->merge_libraries && row < rows_count(rows); row++) {
		if (row_at(rows, row)->key.image != row_at(rows, 0)->key.image)
			return true;
	}
	return share_a_class(table) ||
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
