#include "nearest_names.h"

#include "base/span.h"

enum { MOST_SUGGESTED = 3, LONGEST_COMPARED = 100 };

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
	const char *name;
};

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;
	return COMPARE(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

char *nearest_names(const GPtrArray *names, const char *wanted)
{
	g_autoptr(GArray) near = array_of(struct suggestion);
	for_each_pointer(const char, name, names) {
		struct suggestion found = { distance_between(wanted, name), name };
		if (found.distance != SIZE_MAX)
			g_array_append_val(near, found);
	}
	g_array_sort(near, compare_suggestions);
	GString *list = g_string_new(NULL);
	const struct suggestion *all = (const struct suggestion *)near->data;
	for (unsigned i = 0, listed = 0; i < near->len && listed < MOST_SUGGESTED; i++) {
		if (!i || strcmp(all[i].name, all[i - 1].name) != 0)
			g_string_append_printf(list, "%s%s",
					       listed++ ? ", " : "; nearest: ", all[i].name);
	}
	return g_string_free(list, false);
}
