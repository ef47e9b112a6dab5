#include "analysis/selection.h"

#include "base/notices.h"
#include "named_symbols.h"

// What the filters say of a symbol's frames.
enum { FOCUSED = 1, IGNORED = 2, HIDDEN = 4, UNWANTED_LEAF = 8 };

static bool *excluded_symbols(const Profile *profile, const struct query *query, GPtrArray *notices)
{
	uint32_t count = profile->symbols->count;
	bool *excluded = g_new(bool, count + 1);
	memset(excluded, has_any(query->include), count);
	if (has_any(query->include))
		mark_named_symbols(profile, query->include, "-i", excluded, false, notices);
	if (has_any(query->exclude))
		mark_named_symbols(profile, query->exclude, "-e", excluded, true, notices);
	return excluded;
}

// A pattern that runs into one of PCRE's limits has neither matched nor failed to.
static bool mark_matches(const Profile *profile, const GPtrArray *patterns, const char *option,
			 uint8_t mark, uint8_t *marks, GPtrArray *notices, GError **error)
{
	for (unsigned i = 0; patterns && i < patterns->len; i++) {
		bool matched = false;
		for (symbol_id id = 0; id < profile->symbols->count; id++) {
			const char *name = profile_symbol(profile, id)->shown;
			g_autoptr(GError) cause = NULL;
			if (g_regex_match_full(patterns->pdata[i], name, -1, 0, 0, NULL, &cause)) {
				marks[id] |= mark;
				matched = true;
			}
			if (cause)
				return fail(error, "%s: %s, on a name of %zu bytes; simplify it",
					    option, cause->message, strlen(name));
		}
		if (!matched)
			add_notice(notices, WARNING "%s: no symbol matches %s", option,
				   g_regex_get_pattern(patterns->pdata[i]));
	}
	return true;
}

// Takes the hidden frames out of a record, using `room`. False if the record is dropped.
static bool filter_record(const Profile *profile, const struct query *query, const uint8_t *marks,
			  struct record *record, GArray *room)
{
	location_id *kept = (location_id *)g_array_set_size(room, record->depth)->data;
	unsigned seen = 0, of_leaf = has_any(query->include) ? UNWANTED_LEAF : 0;
	uint32_t depth = 0;
	for (uint32_t i = 0; i < record->depth; i++) {
		unsigned mark = marks[profile_location(profile, record->frames[i])->symbol];
		seen |= mark;
		if (mark & HIDDEN)
			continue;
		of_leaf = depth ? of_leaf : mark;
		kept[depth++] = record->frames[i];
	}
	bool is_stack = record->head.kind == RECORD_STACK;
	// A sample whose frames are all hidden still counts in the total.
	if (seen & IGNORED || (has_any(query->focus) && !(seen & FOCUSED)) ||
	    (!is_stack && depth < record->depth) ||
	    (is_stack && of_leaf & UNWANTED_LEAF && !grain_has_symbols(query->asked_keys.grain)))
		return false;
	record->frames = kept;
	record->depth = depth;
	if (is_stack || record->head.kind == RECORD_ARC)
		record->amount = weigh(query, record->amount);
	return true;
}

static bool filter_records(Selection *selection, const Profile *profile, const struct query *query,
			   GPtrArray *notices, GError **error)
{
	g_autofree uint8_t *marks = g_new0(uint8_t, profile->symbols->count + 1);
	for (symbol_id id = 0; selection->excluded && id < profile->symbols->count; id++)
		marks[id] = selection->excluded[id] ? UNWANTED_LEAF : 0;
	if (!mark_matches(profile, query->focus, "--focus", FOCUSED, marks, notices, error) ||
	    !mark_matches(profile, query->ignore, "--ignore", IGNORED, marks, notices, error) ||
	    !mark_matches(profile, query->hide, "--hide", HIDDEN, marks, notices, error))
		return false;
	g_autoptr(GArray) room = array_of(location_id);
	selection->records = selection->filtered = records_new();
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (!selection->taken[record.head.context] ||
		    !filter_record(profile, query, marks, &record, room))
			continue;
		records_append(selection->filtered, &record);
		// Arcs that are not shown get no columns.
		selection->used[record.head.context] |=
			record.head.kind != RECORD_ARC || query_shows_calls(query);
	}
	return true;
}

Selection *selection_new(const Profile *profile, const struct query *query, GPtrArray *notices,
			 GError **error)
{
	Selection *selection = g_new0(Selection, 1);
	selection->records = profile->records;
	selection->used = g_new0(bool, profile->contexts->count + 1);
	selection->taken = g_new(bool, profile->contexts->count + 1);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const Spec *spec = query->specs[context_side(profile, id)];
		selection->taken[id] =
			!spec || spec_takes_context(spec, profile, profile_context(profile, id));
	}
	if (has_any(query->include) || has_any(query->exclude))
		selection->excluded = excluded_symbols(profile, query, notices);
	// Rows that are no symbols cannot be left out by name, so there -i and -e choose samples.
	if (query_filters_stacks(query) || query->by_samples ||
	    (selection->excluded && !grain_has_symbols(query->asked_keys.grain))) {
		if (!filter_records(selection, profile, query, notices, error))
			g_clear_pointer(&selection, selection_free);
		return selection;
	}
	for (context_id id = 0; id < profile->contexts->count; id++)
		selection->used[id] = selection->taken[id] && profile->totals[id].used;
	return selection;
}

void selection_free(Selection *selection)
{
	interner_free(selection->filtered);
	g_free(selection->taken);
	g_free(selection->used);
	g_free(selection->excluded);
	g_free(selection);
}
