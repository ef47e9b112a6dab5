#include "analysis/page_data.h"

#include "analysis/arc_counter.h"
#include "base/notices.h"
#include "demands.h"
#include "model/my_code.h"
#include "scan.h"

// A scope in which rows go by one of the named labels.
struct label_scope {
	Scope scope;
	struct query query;
	GPtrArray *names;
};

static void find_members(void *page_data, size_t index, unsigned worker)
{
	(void)worker;
	const PageData *data = page_data;
	struct grouping *grouping = &g_array_index(data->groupings, struct grouping, index);
	const Table *groups = grouping->table, *table = data->exported->table;
	Arcs *arcs = grouping->members =
		arcs_new(groups->rows, table->rows, rows_count(table->rows));
	ArcCounter *counter = arc_counter_new(arcs, 0);
	for (struct scan scan = scan_records(table->scope); scan_next(&scan);) {
		if (scan.record.head.kind != RECORD_STACK || !scan.record.depth)
			continue;
		struct arc arc = { { record_row(groups->rows, &scan.record, 0),
				     record_row(table->rows, &scan.record, 0) },
				   NO_ID };
		arc_counter_add(counter, arc,
				&(struct sighting){ scan.record.amount, scan.series, 0 });
	}
	arcs_finish(arc_counter_finish(counter));
	arcs->yardstick = table_yardstick(table, arcs->sums, arcs_count(arcs), true);
}

// Whether the samples of each side have lines. With lines on one side only, each would look new.
static bool knows_lines(const Scope *scope)
{
	const Profile *profile = scope->profile;
	for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++) {
		if (!(profile->holds[side] & HOLDS_SAMPLE_LINES))
			return false;
	}
	return profile_has_lines(profile);
}

// Whether the samples have several owners of that kind. Asking is far cheaper than a table.
static bool has_several(const Scope *scope, unsigned key)
{
	Owners *owners = owners_new(scope, key, NULL);
	bool several = owners && owners->keys == key && owners->all->count > 1;
	g_clear_pointer(&owners, owners_free);
	return several;
}

// Returns NULL if the grouping is left out.
static struct grouping *add_grouping(PageData *data, const Scope *scope, struct row_keys keys,
				     GPtrArray *notices)
{
	const Table *table = data->exported->table;
	g_autoptr(GError) error = NULL;
	if (keys.grain == table->rows->keys.grain ||
	    (keys.owner && !has_several(scope, keys.owner)))
		return NULL;
	g_autoptr(Table) groups = table_new(scope, keys, keys.grain != GRAIN_NONE, &error);
	if (!groups)
		add_notice(notices, NOTE "a grouping is left out: %s", error->message);
	if (!groups || rows_count(groups->rows) < 2)
		return NULL;
	struct grouping grouping = { .exported = exported_rows_new(groups, table) };
	grouping.table = g_steal_pointer(&groups);
	g_array_append_val(data->groupings, grouping);
	return &g_array_index(data->groupings, struct grouping, data->groupings->len - 1);
}

static void label_scope_free(struct label_scope *scope)
{
	g_ptr_array_unref(scope->names);
	g_free(scope);
}

static void add_label(PageData *data, const Scope *whole, const char *name, GPtrArray *notices)
{
	struct label_scope *own = g_new(struct label_scope, 1);
	*own = (struct label_scope){ *whole, *whole->query, g_ptr_array_new() };
	g_ptr_array_add(own->names, (char *)name);
	own->query.label_names = own->names;
	own->scope.query = &own->query;
	struct grouping *grouping =
		add_grouping(data, &own->scope, (struct row_keys){ GRAIN_NONE, BY_NAMED }, notices);
	if (!grouping)
		return label_scope_free(own);
	grouping->label = name;
	grouping->scope = own;
}

static void add_labels(PageData *data, const Scope *scope, GPtrArray *notices)
{
	enum { MOST_LABELS = 32 }; // Each takes a pass over all samples.
	const Profile *profile = scope->profile;
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct labels labels = profile_context(profile, id)->labels;
		for (size_t i = 0; scope_series(scope, id) != NO_ID && i < labels.count; i++) {
			const char *name = labels.each[i].name;
			if (name && g_hash_table_add(known, (char *)name) &&
			    g_hash_table_size(known) <= MOST_LABELS)
				add_label(data, scope, name, notices);
		}
	}
	if (g_hash_table_size(known) > MOST_LABELS)
		add_notice(notices,
			   NOTE "the page groups by the first %d of %u labels; for another, give "
				"--by=label:NAME",
			   MOST_LABELS, g_hash_table_size(known));
}

// Whether the context's weight lies evenly over its stretch of time, so that it can be divided.
static bool is_whole_wait(const Profile *profile, context_id id)
{
	return profile->has_whole_waits &&
	       label_state(profile_context(profile, id)->labels) > STATE_RUNNING;
}

// The slices are those of the import, which grow with the time. Each divides the longest.
static void find_times(PageData *data, const Scope *scope)
{
	enum { MOST_SLICES = 5 * SLICES_OF_PAGE + 1 };
	const Profile *profile = scope->profile;
	struct stretch times = { UINT64_MAX, 0 };
	uint64_t length = 0, first = profile_times(profile, SIDES).start;
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct stretch slice = label_slice(profile_context(profile, id)->labels);
		if (scope_series(scope, id) == NO_ID || amount_is_zero(profile->totals[id].samples))
			continue;
		if (!stretch_length(slice) || slice.end > LATEST_TIME)
			return;
		times = (struct stretch){ MIN(times.start, slice.start),
					  MAX(times.end, slice.end) };
		uint64_t so_far = slice.end - MIN(slice.end, first);
		length = MAX(length, is_whole_wait(profile, id) ? fine_slice(so_far, SLICES_OF_PAGE)
								: stretch_length(slice));
	}
	while (length && count_slices(times, length) > MOST_SLICES)
		length *= 2;
	// Inputs that were stored in slices of different lengths may have none in common.
	for (context_id id = 0; length && id < profile->contexts->count; id++) {
		if (scope_series(scope, id) != NO_ID && !is_whole_wait(profile, id) &&
		    count_slices(label_slice(profile_context(profile, id)->labels), length) > 1)
			return;
	}
	if (!length || count_slices(times, length) < 2)
		return;
	data->slice = length;
	data->times = (struct stretch){ slice_at(times.start, length).start,
					slice_at(times.end - 1, length).end };
}

static bool stacks_add_up(const Scope *scope)
{
	const struct query *query = scope->query;
	return !scope_compares(scope) && !scope->profile->pasted &&
	       !profile_holds(scope->profile, HOLDS_ARCS) &&
	       !(query->global_percent && query_has_patterns(query));
}

static void add_groupings(PageData *data, const Scope *scope, GPtrArray *notices)
{
	static const unsigned owners[] = { BY_COMMAND, BY_THREAD, BY_STATE };
	add_grouping(data, scope, (struct row_keys){ GRAIN_IMAGE, 0 }, notices);
	if (knows_lines(scope))
		add_grouping(data, scope, (struct row_keys){ GRAIN_FILE, 0 }, notices);
	for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
		add_grouping(data, scope, (struct row_keys){ GRAIN_NONE, owners[i] }, notices);
	add_labels(data, scope, notices);
	parallel_for(scope_record_slices(scope), data->groupings->len, find_members, data);
}

static bool keeps_stacks(const PageData *data, const Profile *profile)
{
	return data->slice ||
	       (profile_holds(profile, HOLDS_STACKS) && !profile_holds(profile, HOLDS_ARCS));
}

struct making {
	PageData *data;
	const Table *table;
	GPtrArray *notices;
	GError *too_many_lines;
};

static void add_lines_or_stacks(void *job, size_t is_stacks, unsigned worker)
{
	(void)worker;
	struct making *making = job;
	PageData *data = making->data;
	if (is_stacks) {
		data->stacks = page_stacks_new(data->places,
					       keeps_stacks(data, making->table->scope->profile));
	} else if (data->lines) {
		page_places_count_lines(data->places, data->lines);
		if (!page_lines_finish(data->lines, &making->too_many_lines))
			g_clear_pointer(&data->lines, page_lines_free);
	}
}

// Each has stretches on one thread, which the other fills.
static void add_places_or_groupings(void *job, size_t is_groupings, unsigned worker)
{
	(void)worker;
	struct making *making = job;
	PageData *data = making->data;
	const Table *table = making->table;
	const Scope *scope = table->scope;
	if (is_groupings)
		return add_groupings(data, scope, making->notices);
	if (knows_lines(scope) && table->rows->keys.grain == GRAIN_SYMBOL)
		data->lines = page_lines_new(table);
	data->places = page_places_new(table, data->lines, keeps_stacks(data, scope->profile));
	parallel_for(scope_record_slices(scope), 2, add_lines_or_stacks, making);
}

// Whether --my-code would find functions that the profile has no frames of.
static bool hides_inlined_code(const Profile *profile)
{
	g_autoptr(MyCode) mine = my_code_new(profile, NULL);
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (profile_inlining_sites(profile, id).count &&
		    my_code_has_image(mine, location_symbol(profile, id)->image))
			return true;
	}
	return profile_holds(profile, HOLDS_INLINED);
}

static enum my_code_way find_my_code(PageData *data, const Table *table)
{
	enum { MOST_STACKS = 200000 }; // A second view may double the page and the time to make it.
	const Scope *scope = table->scope;
	g_autoptr(GPtrArray) no_globs = g_ptr_array_new();
	struct query query = *scope->query;
	if (query.my_code)
		return MY_CODE_GIVEN;
	query.my_code = no_globs;
	if (!check_holdings(scope->profile, &query, NULL))
		return MY_CODE_UNKNOWN;
	if (data->adds_up && !table->rows->roots && table->rows->keys.grain == GRAIN_SYMBOL &&
	    !query.inlines && !hides_inlined_code(scope->profile))
		data->whose = whose_locations(scope->profile, &query);
	if (data->whose)
		return MY_CODE_BY_PLACES;
	bool is_large = page_stacks_are_empty(data->stacks)
				? scope_records(scope)->count > MOST_STACKS
				: page_stacks_exceed(data->stacks, MOST_STACKS);
	return is_large ? MY_CODE_TOO_LARGE : MY_CODE_BY_VIEW;
}

PageData *page_data_new(const Table *table, GPtrArray *notices)
{
	const Scope *scope = table->scope;
	PageData *data = g_new0(PageData, 1);
	data->exported = exported_rows_new(table, table);
	data->groupings = array_of(struct grouping);
	data->adds_up = stacks_add_up(scope);
	if (data->adds_up)
		find_times(data, scope);
	struct making making = { data, table, notices, NULL };
	parallel_for(scope_record_slices(scope), 2, add_places_or_groupings, &making);
	g_autoptr(GError) error = making.too_many_lines;
	if (error)
		add_notice(notices, NOTE "source lines are left out: %s", error->message);
	data->adds_up &= !page_stacks_are_empty(data->stacks);
	data->my_code = find_my_code(data, table);
	return data;
}

void page_data_free(PageData *data)
{
	for_each_in(struct grouping, grouping, data->groupings) {
		arcs_free(grouping->members);
		exported_rows_free(grouping->exported);
		table_free(grouping->table);
		g_clear_pointer(&grouping->scope, label_scope_free);
	}
	g_array_unref(data->groupings);
	exported_rows_free(data->exported);
	page_stacks_free(data->stacks);
	page_places_free(data->places);
	g_clear_pointer(&data->lines, page_lines_free);
	g_free(data->whose);
	g_free(data);
}
