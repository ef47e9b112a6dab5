#include "my_lines.h"

#include "hot_path.h"

#define LEAST_SHARE 0.01
#define MANY_BROKEN 0.25
#define LEAST_VISIBLE_SHARE 0.0005 // with one decimal

struct strays {
	double unreached, broken; // stacks without a frame of the user's, and those that break off
};

static void charge(MySpots *all, const struct record *record, struct strays *strays)
{
	uint32_t frame;
	struct spot *spot = my_spot_in(all, record, &frame);
	if (spot && spot->whose == MY_CODE) {
		spot->weight += record->amount.weight;
		spot->in_libraries += frame || !spot->is_innermost ? record->amount.weight : 0;
	}
	if (spot)
		return;
	// Without frame pointers a stack ends at once, or at an address that is in no image.
	const Profile *profile = all->table->scope->profile;
	strays->unreached += record->amount.weight;
	if (record->depth < 2 ||
	    !strcmp(profile_image(
			    profile,
			    location_symbol(profile, record->frames[record->depth - 1])->image)
			    ->path,
		    UNKNOWN_IMAGE))
		strays->broken += record->amount.weight;
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: strcmp(a->name, b->name)
		       ?: COMPARE(a->line.number, b->line.number);
}

// The instances of a template share their lines, and the heaviest gives the name.
static GArray *add_up_by_line(const GArray *spots)
{
	GArray *sums = array_of(struct spot);
	g_autoptr(Interner) places = interner_new(sizeof(double));
	g_autoptr(GString) key = g_string_new(NULL);
	for_each_in(const struct spot, spot, spots) {
		if (spot->weight == 0)
			continue;
		g_string_printf(key, "%u %" PRIu64 " %s", spot->image, spot->line.number,
				spot->line.number ? spot->line.file : spot->name);
		uint32_t id = interner_add(places, key->str, key->len);
		if (id == sums->len)
			g_array_set_size(sums, id + 1);
		struct spot *sum = &g_array_index(sums, struct spot, id), before = *sum;
		double *heaviest = interner_value(places, id);
		if (!sum->name || spot->weight > *heaviest) {
			*heaviest = spot->weight;
			*sum = *spot;
		}
		sum->weight = before.weight + spot->weight;
		sum->in_libraries = before.in_libraries + spot->in_libraries;
	}
	g_array_sort(sums, compare_spots);
	return sums;
}

static void clear_line(void *line)
{
	g_free(((struct my_line *)line)->function);
}

static MyLines *list_spots(const GArray *spots, double total, unsigned most)
{
	MyLines *lines = g_new0(MyLines, 1);
	lines->lines = array_of(struct my_line);
	g_array_set_clear_func(lines->lines, clear_line);
	double guessed = 0;
	for_each_in(const struct spot, spot, spots) {
		guessed += spot->is_guess ? spot->weight : 0;
		lines->has_files |= spot->line.file != NULL;
	}
	lines->are_least = guessed >= LEAST_VISIBLE_SHARE * total;
	g_autoptr(GArray) sums = add_up_by_line(spots);
	for_each_in(const struct spot, sum, sums) {
		if (lines->lines->len == most || total <= 0 || sum->weight < LEAST_SHARE * total)
			break;
		struct my_line line = { spot_function(sum),  sum->line,
					sum->image,          sum->row,
					sum->weight / total, sum->in_libraries / total };
		g_array_append_val(lines->lines, line);
	}
	return lines;
}

MyLines *my_lines_new(MySpots *all, unsigned most)
{
	const Scope *scope = all->table->scope;
	struct strays strays = { 0 };
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		if (is_first_class_stack(scope, &record))
			charge(all, &record, &strays);
	}
	double total = first_class_weight(all->table);
	MyLines *lines = list_spots(all->spots, total, most);
	if (lines->lines->len && profile_holds(scope->profile, HOLDS_STACKS) &&
	    strays.broken > MANY_BROKEN * total)
		lines->unreached = strays.unreached / total;
	return lines;
}

void my_lines_free(MyLines *lines)
{
	g_array_unref(lines->lines);
	g_free(lines);
}
