#include "named_symbols.h"

#include "base/notices.h"
#include "model/names.h"

enum { MOST_SUGGESTED = 3, MOST_WARNINGS = 5, LONGEST_COMPARED = 100 };

// How many letters must be added, removed or replaced to turn one text into the other.
static size_t edit_distance(struct span a, struct span b)
{
	size_t row[LONGEST_COMPARED + 1];
	for (size_t j = 0; j <= b.size; j++)
		row[j] = j;
	for (size_t i = 1; i <= a.size; i++) {
		size_t diagonal = row[0];
		row[0] = i;
		for (size_t j = 1; j <= b.size; j++) {
			size_t replaced = diagonal + (g_ascii_tolower(a.at[i - 1]) !=
						      g_ascii_tolower(b.at[j - 1]));
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b.size];
}

// Lower is nearer: a slip of a letter or two, and then the names that contain the wanted one,
// shortest first. SIZE_MAX is not near at all.
static size_t distance_between(const char *wanted, const char *name)
{
	struct span a = span_of(wanted), b = span_of(name);
	size_t allowed = MIN(1 + a.size / 4, 3);
	if (b.size <= LONGEST_COMPARED && MAX(a.size, b.size) - MIN(a.size, b.size) <= allowed) {
		size_t distance = edit_distance(a, b);
		if (distance <= allowed)
			return distance;
	}
	return strcasestr(name, wanted) ? allowed + b.size : SIZE_MAX;
}

struct suggestion {
	size_t distance;
	char *name;
};

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;
	return COMPARE(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

static void warn_of_stray(const Profile *profile, const char *wanted, const char *option,
			  GPtrArray *notices)
{
	g_autoptr(GArray) near = array_of(struct suggestion);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const char *shown = profile_symbol(profile, id)->shown;
		struct suggestion found = { .name = short_name(shown) ?: g_strdup(shown) };
		found.distance = distance_between(wanted, found.name);
		if (found.distance == SIZE_MAX)
			g_free(found.name);
		else
			g_array_append_val(near, found);
	}
	g_array_sort(near, compare_suggestions);
	g_autoptr(GString) list = g_string_new(NULL);
	const struct suggestion *all = (const struct suggestion *)near->data;
	for (unsigned i = 0, listed = 0; i < near->len && listed < MOST_SUGGESTED; i++) {
		if (!i || strcmp(all[i].name, all[i - 1].name) != 0)
			g_string_append_printf(list, "%s%s",
					       listed++ ? ", " : "; nearest: ", all[i].name);
	}
	for_each_in(const struct suggestion, suggestion, near)
		g_free(suggestion->name);
	add_notice(notices, WARNING "%s: no symbol is called %s%s", option, wanted, list->str);
}

// How a wanted name was found. It is the name's value in the table of them.
enum finding { NOT_FOUND, AS_SPELLED, AS_ORIGINAL };

// Marks the symbols that a wanted name means in that way.
static void mark_found(const Profile *profile, Interner *wanted, enum finding way, bool *marks,
		       bool value)
{
	// opreport's users expect a name that exists to mean nothing else.
	bool as_opreport = profile_count_kind(profile, RUN_SESSION) == profile->runs->len &&
			   !profile_count_runs(profile, SIDE_BASELINE);
	g_autoptr(GString) method = g_string_new(NULL);
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const struct symbol *symbol = profile_symbol(profile, id);
		append_without_tier(g_string_truncate(method, 0), symbol->shown);
		g_autofree char *original = span_dup(symbol_name_of_any_build(method->str));
		if (way == AS_ORIGINAL && !strcmp(original, symbol->shown))
			continue;
		const char *whole = way == AS_ORIGINAL ? original : symbol->shown;
		g_autofree char *brief = short_name(whole);
		const struct span spellings[] = { span_of(whole), span_of(symbol->name ?: whole),
						  without_parameters(span_of(whole)),
						  span_of(brief ?: whole) };
		for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
			uint32_t name = interner_find(wanted, spellings[i].at, spellings[i].size);
			enum finding *found = name == NO_ID ? NULL : interner_value(wanted, name);
			if (!found || (as_opreport && *found && *found != way))
				continue;
			*found = *found ?: way;
			marks[id] = value;
		}
	}
}

// The option's list was cut at every comma, also at those between a name's parameters.
static GPtrArray *rejoin_parameters(const GPtrArray *items)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < items->len;) {
		GString *name = g_string_new(items->pdata[i++]);
		// A demangler puts a blank behind each comma, and no name starts with one.
		while (i < items->len && *(char *)items->pdata[i] == ' ' &&
		       strpbrk(name->str, "(<"))
			g_string_append_printf(name, ",%s", (char *)items->pdata[i++]);
		g_ptr_array_add(names, g_string_free(name, false));
	}
	return names;
}

void mark_named_symbols(const Profile *profile, const GPtrArray *items, const char *option,
			bool *marks, bool value, GPtrArray *notices)
{
	g_autoptr(GPtrArray) names = rejoin_parameters(items);
	g_autoptr(Interner) wanted = interner_new(sizeof(enum finding));
	for (unsigned i = 0; i < names->len; i++)
		interner_add(wanted, names->pdata[i], strlen(names->pdata[i]));
	mark_found(profile, wanted, AS_SPELLED, marks, value);
	mark_found(profile, wanted, AS_ORIGINAL, marks, value);
	unsigned strays = 0;
	for_each_pointer(const char, name, names) {
		const enum finding *found = interner_put(wanted, name, strlen(name));
		if (!*found && strays++ < MOST_WARNINGS)
			warn_of_stray(profile, name, option, notices);
	}
	if (strays > MOST_WARNINGS)
		add_notice(notices, WARNING "%s: %u more names match no symbol", option,
			   strays - MOST_WARNINGS);
}
