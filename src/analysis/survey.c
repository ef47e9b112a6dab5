#include "analysis/survey.h"

#include "base/notices.h"

// Links while they are counted.
struct linking {
	Links *links;
	Interner *ids;
	const Rows *from, *to;
};

static void add_link(struct linking *linking, row_id from, row_id to, const struct record *record,
		     uint32_t record_id)
{
	Links *links = linking->links;
	const row_id key[] = { from, to };
	uint32_t id = interner_add(linking->ids, key, sizeof key);
	if (id == links->each->len)
		g_array_append_vals(links->each, &(struct link){ from, to, NO_ID }, 1);
	struct link *link = &g_array_index(links->each, struct link, id);
	if (link->last_record != record_id)
		sums_add(links->sums, id, scope_series(linking->to->scope, record->head.context),
			 record->amount);
	link->last_record = record_id;
}

typedef void record_linker(struct linking *linking, const struct record *record, uint32_t id);

static row_id frame_row(const Rows *rows, const struct record *record, uint32_t frame)
{
	return rows_of_frame(rows, rows_owner_of(rows, record->head.context),
			     record->frames[frame]);
}

static void link_leaf(struct linking *linking, const struct record *record, uint32_t id)
{
	if (record->head.kind == RECORD_STACK && record->depth)
		add_link(linking, frame_row(linking->from, record, 0),
			 frame_row(linking->to, record, 0), record, id);
}

static void link_calls(struct linking *linking, const struct record *record, uint32_t id)
{
	if (record->head.kind != RECORD_STACK && record->head.kind != RECORD_ARC)
		return;
	for (uint32_t i = 1; i < record->depth; i++) {
		row_id line = frame_row(linking->from, record, i);
		if (row_at(linking->from, line)->key.file)
			add_link(linking, line, frame_row(linking->to, record, i - 1), record, id);
	}
}

static Links *links_new(const Table *from, const Table *to, record_linker *link_record)
{
	const Scope *scope = to->scope;
	const Interner *records = scope_records(scope);
	g_autoptr(Interner) ids = interner_new(0);
	Links *links = g_new0(Links, 1);
	links->each = array_of(struct link);
	links->sums = sums_new(scope->classes->series_count, rows_count(to->rows));
	struct linking linking = { links, ids, from->rows, to->rows };
	for (uint32_t id = 0; id < records->count; id++) {
		struct record record = records_get(records, id);
		if (scope_series(scope, record.head.context) != NO_ID)
			link_record(&linking, &record, id);
	}
	uint32_t count = links->each->len;
	sums_finish(links->sums, count);
	links->by_from = groups_new(&link_at(links, 0)->from, sizeof(struct link) / sizeof(row_id),
				    count, rows_count(from->rows));
	links->yardstick = (struct yardstick){ scope, table_wholes(to), count,
					       sums_total_weight(links->sums, count) };
	return links;
}

static void links_free(Links *links)
{
	g_array_unref(links->each);
	sums_free(links->sums);
	groups_free(links->by_from);
	g_free(links);
}

// Whether the samples of each side have lines. With lines on one side only, each would look new.
static bool knows_lines(const Scope *scope)
{
	const Profile *profile = scope->profile;
	for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++) {
		if (!(profile->holds[side] & HOLDS_SAMPLE_LINES))
			return false;
	}
	for (location_id id = 0; id < profile->locations->count; id++) {
		if (profile_location(profile, id)->file)
			return true;
	}
	return false;
}

// Whether the samples have several owners of that kind. Asking is far cheaper than a table.
static bool has_several(const Scope *scope, unsigned key)
{
	Owners *owners = owners_new(scope, key, NULL);
	bool several = owners && owners->keys == key && owners->all->count > 1;
	g_clear_pointer(&owners, owners_free);
	return several;
}

static void add_grouping(Survey *survey, const Table *table, struct row_keys keys,
			 GPtrArray *notices)
{
	g_autoptr(GError) error = NULL;
	if (keys.grain == table->rows->keys.grain)
		return;
	g_autoptr(Table) groups = table_new(table->scope, keys, keys.grain != GRAIN_NONE, &error);
	if (!groups)
		return add_notice(notices, NOTE "a grouping is left out: %s", error->message);
	if (rows_count(groups->rows) < 2)
		return;
	struct grouping grouping = { .excerpt = excerpt_new(groups, table),
				     .members = links_new(groups, table, link_leaf) };
	grouping.table = g_steal_pointer(&groups);
	g_array_append_val(survey->groupings, grouping);
}

static void add_lines(Survey *survey, const Table *table, GPtrArray *notices)
{
	g_autoptr(GError) error = NULL;
	survey->lines = breakdown_new(table, GRAIN_LINE, true, &error);
	if (!survey->lines)
		return add_notice(notices, NOTE "source lines are left out: %s", error->message);
	survey->line_excerpt = excerpt_new(survey->lines->parts, table);
	survey->calls = links_new(survey->lines->parts, table, link_calls);
}

Survey *survey_new(const Table *table, GPtrArray *notices)
{
	const Scope *scope = table->scope;
	Survey *survey = g_new0(Survey, 1);
	survey->excerpt = excerpt_new(table, table);
	survey->groupings = array_of(struct grouping);
	bool has_lines = knows_lines(scope);
	if (has_lines && table->rows->keys.grain == GRAIN_SYMBOL)
		add_lines(survey, table, notices);
	add_grouping(survey, table, (struct row_keys){ GRAIN_IMAGE, 0 }, notices);
	if (has_lines)
		add_grouping(survey, table, (struct row_keys){ GRAIN_FILE, 0 }, notices);
	if (has_several(scope, BY_COMMAND))
		add_grouping(survey, table, (struct row_keys){ GRAIN_NONE, BY_COMMAND }, notices);
	if (has_several(scope, BY_THREAD))
		add_grouping(survey, table, (struct row_keys){ GRAIN_NONE, BY_THREAD }, notices);
	return survey;
}

void survey_free(Survey *survey)
{
	for_each_in(struct grouping, grouping, survey->groupings) {
		links_free(grouping->members);
		excerpt_free(grouping->excerpt);
		table_free(grouping->table);
	}
	g_array_unref(survey->groupings);
	g_clear_pointer(&survey->calls, links_free);
	excerpt_free(survey->excerpt);
	g_clear_pointer(&survey->line_excerpt, excerpt_free);
	g_clear_pointer(&survey->lines, breakdown_free);
	g_free(survey);
}
