#include "waits_table.h"

#include "../common/labels.h"
#include "../common/numbers.h"
#include "hot_path.h"
#include "model/names.h"

// These are shares of the elapsed time, or of all if that is less.
#define LEAST_WAITING 0.002
#define LEAST_OTHER 0.02

// What some threads did at one place of the user's.
struct doing {
	struct doing_key {
		uint32_t group;
		enum state state;
		symbol_id callee; // in which they waited; NO_ID if they did not, or the user's own
				  // code did
		image_id image;   // of the place; NO_ID if the stack has none
		uint64_t number;  // of the line
		const char *name; // of its file, or of the function where there is no line
	} key;
	struct spot spot;
	struct amount amount;
	uint32_t rank; // in its group
};

// The threads whose names differ only in their numbers, as those of a pool do.
struct group {
	char *glob;
	const char *only_name; // NULL if there are several
	struct amount amount;
	uint32_t rank;
};

struct WaitsTable {
	const Profile *profile;
	GArray *groups;
	GPtrArray *listed; // the doings that matter, in the order in which they are shown
	Catalog *doings;
};

static struct group *group_at(const WaitsTable *table, uint32_t id)
{
	return &g_array_index(table->groups, struct group, id);
}

// The caller frees it.
static char *glob_of(const char *name)
{
	GString *glob = g_string_new(NULL);
	for (const char *at = name; *at; at++) {
		if (!g_ascii_isdigit(*at))
			g_string_append_c(glob, strchr("[\\,", *at) ? '?' : *at);
		else if (at == name || !g_ascii_isdigit(at[-1]))
			g_string_append_c(glob, '*');
	}
	return g_string_free(glob, false);
}

// By context. The caller frees it.
static uint32_t *find_groups(WaitsTable *table, const Scope *scope)
{
	const Profile *profile = scope->profile;
	uint32_t *group_of = ids_new(profile->contexts->count);
	g_autoptr(Interner) globs = interner_new(0);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		if (!is_of_side(scope, id, SIDE_MAIN) || !profile->totals[id].samples.weight)
			continue;
		const char *name =
			context_command(profile, profile_context(profile, id)) ?: UNKNOWN_IMAGE;
		g_autofree char *glob = glob_of(name);
		group_of[id] = interner_add(globs, glob, strlen(glob));
		if (group_of[id] == table->groups->len)
			g_array_append_vals(
				table->groups,
				&(struct group){ g_steal_pointer(&glob), .only_name = name }, 1);
		struct group *group = group_at(table, group_of[id]);
		group->only_name = g_strcmp0(group->only_name, name) ? NULL : name;
	}
	return group_of;
}

static void add_stack(WaitsTable *table, MySpots *spots, const struct record *stack, uint32_t group)
{
	const Profile *profile = table->profile;
	enum state state = label_state(profile_context(profile, stack->head.context)->labels);
	struct doing_key key = { group, state ?: STATE_WAITING, NO_ID, NO_ID, 0, NULL };
	uint32_t frame;
	const struct spot *spot = my_spot_in(spots, stack, &frame);
	bool is_mine = spot && spot->whose == MY_CODE;
	if (is_mine) {
		key.image = spot->image;
		key.number = spot->line.number;
		key.name = spot->line.number ? spot->line.file : spot->name;
	}
	if (key.state == STATE_WAITING && frame)
		key.callee =
			profile_location(profile, stack->frames[is_mine ? frame - 1 : 0])->symbol;
	struct doing *doing = catalog_put(table->doings, &key);
	if (is_mine && !doing->spot.name)
		doing->spot = *spot;
	amount_add(&doing->amount, stack->amount);
	amount_add(&group_at(table, group)->amount, stack->amount);
}

// Each sample and each wait shows that a thread has work, so the idle ones come last.
static int compare_doings(const void *left, const void *right, void *table)
{
	const struct doing *a = *(const struct doing *const *)left,
			   *b = *(const struct doing *const *)right;
	const struct group *x = group_at(table, a->key.group), *y = group_at(table, b->key.group);
	return COMPARE(y->amount.samples, x->amount.samples) ?: strcmp(x->glob, y->glob)
	       ?: COMPARE(b->amount.weight, a->amount.weight) ?: g_strcmp0(a->key.name, b->key.name)
	       ?: COMPARE(a->key.number, b->key.number) ?: COMPARE(a->key.callee, b->key.callee);
}

static void list_doings(WaitsTable *table, double whole)
{
	for (uint32_t id = 0; id < table->doings->count; id++) {
		struct doing *doing = catalog_at(table->doings, id);
		if (doing->amount.weight >=
		    whole * (doing->key.state == STATE_WAITING ? LEAST_WAITING : LEAST_OTHER))
			g_ptr_array_add(table->listed, doing);
	}
	g_ptr_array_sort_with_data(table->listed, compare_doings, table);
	const struct doing *last = NULL;
	for_each_pointer(struct doing, doing, table->listed) {
		bool is_first = !last || last->key.group != doing->key.group;
		doing->rank = is_first ? 0 : last->rank + 1;
		if (is_first && last)
			group_at(table, doing->key.group)->rank =
				group_at(table, last->key.group)->rank + 1;
		last = doing;
	}
}

WaitsTable *waits_table_new(MySpots *spots)
{
	const Scope *scope = spots->table->scope;
	WaitsTable *table = g_new(WaitsTable, 1);
	*table = (WaitsTable){ scope->profile, array_of(struct group), g_ptr_array_new(),
			       catalog_of(struct doing) };
	g_autofree uint32_t *group_of = find_groups(table, scope);
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		if (is_first_class_stack(scope, &record) && group_of[record.head.context] != NO_ID)
			add_stack(table, spots, &record, group_of[record.head.context]);
	}
	double elapsed = (double)stretch_length(profile_times(scope->profile, SIDE_MAIN));
	list_doings(table, MIN(elapsed, first_class_weight(spots->table)));
	return table;
}

void waits_table_free(WaitsTable *table)
{
	for_each_in(struct group, group, table->groups)
		g_free(group->glob);
	g_array_unref(table->groups);
	g_ptr_array_unref(table->listed);
	catalog_free(table->doings);
	g_free(table);
}

// A group's second line ranks with the next group's first, and so on.
static unsigned urgency(const WaitsTable *table, const struct doing *doing)
{
	return doing->rank + group_at(table, doing->key.group)->rank;
}

// Those that fit so many lines, in the order in which they are shown.
static GPtrArray *choose_doings(const WaitsTable *table, unsigned most)
{
	g_autofree bool *fits = g_new0(bool, table->listed->len + 1);
	unsigned taken = 0;
	for (unsigned level = 0; level < most; level++) {
		for (unsigned i = 0; i < table->listed->len && taken < most; i++) {
			if (urgency(table, table->listed->pdata[i]) == level) {
				fits[i] = true;
				taken++;
			}
		}
	}
	GPtrArray *chosen = g_ptr_array_new();
	for (unsigned i = 0; i < table->listed->len; i++) {
		if (fits[i])
			g_ptr_array_add(chosen, table->listed->pdata[i]);
	}
	return chosen;
}

enum { THREADS, TIME, WAITS, ACTION, FUNCTION, PLACE, COLUMNS };

static char *action_of(const Profile *profile, const struct doing *doing)
{
	if (doing->key.callee == NO_ID)
		return g_strdup_printf("(%s)", state_words[doing->key.state]);
	const char *shown = profile_symbol(profile, doing->key.callee)->shown;
	g_autofree char *name = short_name(shown) ?: g_strdup(shown);
	return g_strndup(name, strcspn(name, "@")); // A symbol's version would take half the room.
}

static void add_cells(GPtrArray *cells, const WaitsTable *table, const struct doing *doing)
{
	const struct group *group = group_at(table, doing->key.group);
	const struct spot *spot = &doing->spot;
	char *each[COLUMNS] = {
		g_strdup(doing->rank ? "" : group->only_name ?: group->glob),
		g_strdup(duration_text((uint64_t)doing->amount.weight).text),
		doing->key.state == STATE_RUNNING ? g_strdup("") : g_strdup_printf("%" PRId64, doing->amount.samples),
		action_of(table->profile, doing),
		spot->name ? spot_function(spot) : g_strdup(OTHER_CODE_NAME),
		spot->name ? place_text(table->profile, spot->line, spot->image) : g_strdup(""),
	};
	for (unsigned i = 0; i < COLUMNS; i++)
		g_ptr_array_add(cells, each[i]);
}

// The widest of the columns of names gives way.
static void fit_columns(const GPtrArray *cells, long width, long widths[COLUMNS])
{
	for (unsigned i = 0; i < cells->len; i++)
		widths[i % COLUMNS] =
			MIN(MAX(widths[i % COLUMNS], text_width(cells->pdata[i])), width);
	long all = (COLUMNS - 1) * (long)strlen("  ");
	for (unsigned i = 0; i < COLUMNS; i++)
		all += widths[i];
	for (; all > width; all--) {
		long *widest = &widths[THREADS];
		for (unsigned i = ACTION; i < COLUMNS; i++)
			widest = widths[i] > *widest ? &widths[i] : widest;
		*widest -= *widest > 1;
	}
}

GPtrArray *waits_table_lines(const WaitsTable *table, unsigned most, long width)
{
	static const char *const titles[COLUMNS] = { "threads", "time",          "waits",
						     "in",      "your function", "line" };
	g_autoptr(GPtrArray) chosen = choose_doings(table, most);
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < COLUMNS; i++)
		g_ptr_array_add(cells, g_strdup(titles[i]));
	for_each_pointer(const struct doing, doing, chosen)
		add_cells(cells, table, doing);
	long widths[COLUMNS] = { 0 };
	fit_columns(cells, width, widths);
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) line = g_string_new(NULL);
	for (unsigned i = 0; i < cells->len; i++) {
		unsigned column = i % COLUMNS;
		g_autofree char *cell =
			(column == PLACE     ? place_fitted
			 : column == THREADS ? text_fitted
					     : name_fitted)(cells->pdata[i], widths[column]);
		int gap = (int)(widths[column] - text_width(cell));
		bool is_figure = column == TIME || column == WAITS;
		g_string_append_printf(line, "%*s%s%*s  ", is_figure ? gap : 0, "", cell,
				       is_figure ? 0 : gap, "");
		if (column == PLACE) {
			g_ptr_array_add(lines, text_fitted(g_strchomp(line->str), width));
			g_string_truncate(line, 0);
		}
	}
	return lines;
}

char *waits_table_first_tag(const WaitsTable *table)
{
	if (table->groups->len < 2 || !table->listed->len)
		return NULL;
	const struct group *group =
		group_at(table, ((const struct doing *)table->listed->pdata[0])->key.group);
	return g_strconcat("comm:",
			   group->only_name && !strchr(group->only_name, ',') ? group->only_name
									      : group->glob,
			   NULL);
}
