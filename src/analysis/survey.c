#include "analysis/survey.h"

#include "base/notices.h"
#include "calls/arc_counter.h"
#include "scan.h"

// Counts the arcs that one record makes between two tables.
typedef void record_counter(ArcCounter *counter, const struct record *record,
			    const struct sighting *seen);

// From a group to the row that the sample fell in.
static void count_leaf(ArcCounter *counter, const struct record *record,
		       const struct sighting *seen)
{
	const Rows *groups = counter->arcs->rows[CALLERS], *rows = counter->arcs->rows[CALLEES];
	if (record->head.kind != RECORD_STACK || !record->depth)
		return;
	struct arc arc = { { record_row(groups, record, 0), record_row(rows, record, 0) }, NO_ID };
	arc_counter_add(counter, arc, seen);
}

// From each source line to the function that it called.
static void count_calls(ArcCounter *counter, const struct record *record,
			const struct sighting *seen)
{
	const Rows *lines = counter->arcs->rows[CALLERS], *rows = counter->arcs->rows[CALLEES];
	for (uint32_t i = 1; holds_calls(record) && i < record->depth; i++) {
		struct arc arc = {
			{ record_row(lines, record, i), record_row(rows, record, i - 1) }, NO_ID
		};
		if (row_at(lines, arc.ends[CALLERS])->key.file)
			arc_counter_add(counter, arc, seen);
	}
}

static Arcs *arcs_between(const Table *from, const Table *to, record_counter *count_record)
{
	ArcCounter *counter =
		arc_counter_new(arcs_new(from->rows, to->rows, rows_count(to->rows)), false);
	for (struct scan scan = scan_records(to->scope); scan_next(&scan);)
		count_record(counter, &scan.record,
			     &(struct sighting){ scan.record.amount, scan.series, scan.serial });
	Arcs *arcs = arc_counter_finish(counter);
	arcs_finish(arcs);
	arcs->yardstick = (struct yardstick){ to->scope, table_wholes(to), arcs_count(arcs),
					      sums_total_weight(arcs->sums, arcs_count(arcs)) };
	return arcs;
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
				     .members = arcs_between(groups, table, count_leaf) };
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
	survey->calls = arcs_between(survey->lines->parts, table, count_calls);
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
		arcs_free(grouping->members);
		excerpt_free(grouping->excerpt);
		table_free(grouping->table);
	}
	g_array_unref(survey->groupings);
	g_clear_pointer(&survey->calls, arcs_free);
	excerpt_free(survey->excerpt);
	g_clear_pointer(&survey->line_excerpt, excerpt_free);
	g_clear_pointer(&survey->lines, breakdown_free);
	g_free(survey);
}
