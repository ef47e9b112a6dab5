// Which classes a profile has, in what order, and which class of a baseline answers to each.
#include "parts.h"

#include "base/limits.h"

static struct class class_of(const Profile *profile, context_id id)
{
	const struct context *context = profile_context(profile, id);
	return (struct class){ profile_event(profile, context->event)->counts_as, context->pid,
			       context->tid, context->cpu };
}

// ANY sorts last, as opreport's "all" does.
static int compare_classes(const void *left, const void *right, void *threads_first)
{
	const struct class *a = left, *b = right;
	int by_cpu = COMPARE((uint32_t)a->cpu, (uint32_t)b->cpu);
	return (threads_first ? 0 : by_cpu) ?: COMPARE((uint32_t)a->pid, (uint32_t)b->pid)
		?: COMPARE((uint32_t)a->tid, (uint32_t)b->tid) ?: COMPARE(a->event, b->event) ?: by_cpu;
}

// "cycles:u", "cycles/period=9/" and "cpu_core/cycles/" are all "cycles".
static struct span stem_of(const char *name)
{
	if (g_str_has_prefix(name, "cpu/") || (g_str_has_prefix(name, "cpu_") && strchr(name, '/')))
		name = strchr(name, '/') + 1;
	return (struct span){ name, strcspn(name, ":/,") };
}

// Events that measure the same thing under the names of different tools and processors.
static int family_of(const char *name)
{
	static const char *const families[] = {
		" cycles cpu-cycles ref-cycles cpu-clock task-clock cpu timer cpu_clk_unhalted "
		"cpu_cycles "
		"global_power_events pm_cyc pm_run_cyc ",
		" instructions inst_retired inst_retired_any_p retired_instructions instr_retired ",
	};
	g_autofree char *spaced = g_strdup_printf(" %.*s ", SPAN_ARG(stem_of(name)));
	g_autofree char *word = g_ascii_strdown(spaced, -1);
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		if (strstr(families[i], word))
			return (int)i + 1;
	}
	return 0;
}

enum likeness { SAME_EVENT, SAME_NAME, SAME_STEM, SAME_FAMILY, UNNAMED, UNLIKE };

static enum likeness likeness(const struct event *a, int family, const struct event *b,
			      int other_family)
{
	if (a->name == b->name)
		return a->unit_mask == b->unit_mask ? SAME_EVENT : SAME_NAME;
	if (span_equal(stem_of(a->name), stem_of(b->name)))
		return SAME_STEM;
	if (family && family == other_family)
		return SAME_FAMILY;
	return !strcmp(a->name, UNKNOWN_EVENT) || !strcmp(b->name, UNKNOWN_EVENT) ? UNNAMED
										  : UNLIKE;
}

// partners[i] becomes the index among the baseline's classes for the main side's class i.
static void pair_classes(const Profile *profile, GArray *const sides[SIDES], uint32_t *partners,
			 bool *taken)
{
	g_autofree int *families = g_new(int, profile->events->len);
	for (event_id id = 0; id < profile->events->len; id++)
		families[id] = family_of(profile_event(profile, id)->name);
	for (enum likeness wanted = 0; wanted < UNLIKE; wanted++) {
		for (unsigned i = 0; i < sides[SIDE_MAIN]->len; i++) {
			event_id a = g_array_index(sides[SIDE_MAIN], struct class, i).event;
			for (unsigned j = 0; partners[i] == NO_ID && j < sides[SIDE_BASELINE]->len;
			     j++) {
				event_id b =
					g_array_index(sides[SIDE_BASELINE], struct class, j).event;
				if (!taken[j] &&
				    likeness(profile_event(profile, a), families[a],
					     profile_event(profile, b), families[b]) == wanted) {
					partners[i] = j;
					taken[j] = true;
				}
			}
		}
	}
}

static char *list_events(const Profile *profile, const GArray *classes)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for_each_in(const struct class, class, classes) {
		const char *name = profile_event(profile, class->event)->name;
		if (!g_ptr_array_find(names, name, NULL))
			g_ptr_array_add(names, (char *)name);
	}
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

// An event that only one side has is left out. A thread or CPU that only one has is an error, as
// its partner would be compared with a part of the other side.
static bool leave_out(const Table *table, const struct class *class, GPtrArray *notices,
		      GError **error)
{
	const struct event *event = profile_event(table->profile, class->event);
	for (uint32_t column = 0; column < table->columns; column++) {
		if (table->classes[column].event == class->event)
			return fail(error,
				    "the two profiles have different numbers of threads or CPUs; "
				    "add them up with --merge=tgid,cpu");
	}
	g_autofree char *note =
		g_strdup_printf("note: %s is left out, as only %s has it", event->name,
				event->side == SIDE_MAIN ? "the new profile" : "the baseline");
	if (!g_ptr_array_find_with_equal_func(notices, note, g_str_equal, NULL))
		g_ptr_array_add(notices, g_steal_pointer(&note));
	return true;
}

static bool choose_pairs(Table *table, GArray *const sides[SIDES], GPtrArray *notices,
			 GError **error)
{
	const GArray *main = sides[SIDE_MAIN], *base = sides[SIDE_BASELINE];
	g_autofree uint32_t *partners = ids_new(main->len);
	g_autofree bool *taken = g_new0(bool, base->len + 1);
	pair_classes(table->profile, sides, partners, taken);
	for (unsigned i = 0; i < main->len; i++)
		table->class_count += partners[i] != NO_ID;
	if (!table->class_count) {
		g_autofree char *old = list_events(table->profile, base),
				*new = list_events(table->profile, main);
		return fail(error,
			    "the profiles have no event in common: the baseline has %s; the new "
			    "profile has %s",
			    old, new);
	}
	table->columns = 2 * table->class_count;
	table->classes = g_new0(struct class, table->columns);
	for (unsigned i = 0, column = 0; i < main->len; i++) {
		if (partners[i] == NO_ID)
			continue;
		table->classes[column] = g_array_index(main, struct class, i);
		table->classes[table->class_count + column++] =
			g_array_index(base, struct class, partners[i]);
	}
	for (unsigned i = 0; i < main->len; i++) {
		if (partners[i] == NO_ID &&
		    !leave_out(table, &g_array_index(main, struct class, i), notices, error))
			return false;
	}
	for (unsigned j = 0; j < base->len; j++) {
		if (!taken[j] &&
		    !leave_out(table, &g_array_index(base, struct class, j), notices, error))
			return false;
	}
	return true;
}

bool table_find_columns(Table *table, GPtrArray *notices, GError **error)
{
	const Profile *profile = table->profile;
	g_autofree bool *used = g_new0(bool, profile->contexts->count + 1);
	for (uint32_t id = 0; id < profile->records->count; id++)
		used[records_get(profile->records, id).head.context] = true;

	g_autoptr(Interner) seen = interner_new(0);
	g_autoptr(GArray) main = array_of(struct class);
	g_autoptr(GArray) base = array_of(struct class);
	GArray *const sides[SIDES] = { main, base };
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct class class = class_of(profile, id);
		uint32_t next = seen->count;
		if (used[id] && interner_add(seen, &class, sizeof class) == next)
			g_array_append_val(sides[context_side(profile, id)], class);
	}
	bool compares = table->query->comparison != COMPARE_NONE;
	if (!main->len || (compares && !base->len))
		return fail(error, "no samples%s are left after --focus and --ignore",
			    main->len ? " of the baseline" : "");
	if (MAX(main->len, base->len) > MAX_CLASSES)
		return fail(error,
			    "%u columns are more than the limit of %d classes; use --merge, or "
			    "choose some with tid: or cpu:",
			    MAX(main->len, base->len), MAX_CLASSES);
	for (enum side side = 0; side < SIDES; side++) {
		bool in_order =
			profile->holds[side] & HOLDS_CLASS_ORDER && profile->inputs[side] == 1;
		if (!in_order || table->query->threads_first)
			g_array_sort_with_data(sides[side], compare_classes,
					       table->query->threads_first ? table : NULL);
	}
	if (compares && !choose_pairs(table, sides, notices, error))
		return false;
	if (!compares) {
		table->class_count = table->columns = main->len;
		table->classes = g_memdup2(main->data, main->len * sizeof(struct class));
	}

	g_autoptr(Interner) columns = interner_new(0);
	for (uint32_t column = 0; column < table->columns; column++)
		interner_add(columns, &table->classes[column], sizeof(struct class));
	table->column_of = ids_new(profile->contexts->count);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct class class = class_of(profile, id);
		table->column_of[id] =
			used[id] ? interner_find(columns, &class, sizeof class) : NO_ID;
	}
	return true;
}
