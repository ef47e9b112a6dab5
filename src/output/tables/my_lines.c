#include "my_lines.h"

#include "hot_path.h"
#include "model/my_code.h"
#include "model/names.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

// Debug data is read for so many functions, those with the most samples including callees.
enum { MOST_LOOKED_UP = 200 };

#define LEAST_SHARE 0.01
#define MANY_BROKEN 0.25
#define LEAST_VISIBLE_SHARE 0.0005 // with one decimal

// What is known of a location: its innermost frame of the user's, and what that pays for.
struct spot {
	enum whose whose;
	bool is_innermost; // no other frame is inlined into it there
	bool is_guess;
	image_id image;
	row_id row;
	const char *name; // mangled, if it is an inlined function's
	struct source_line line;
	double weight, in_libraries;
};

struct search {
	const Table *table;
	MyCode *mine;
	double least_children; // of a function that is looked up
	uint32_t *spot_of;     // by location; NO_ID until it is needed
	GArray *spots, *calls;
	double unreached, broken; // stacks without a frame of the user's, and those that break off
};

static double children_of(const Table *table, row_id row)
{
	return side_weight(scope_side(table->scope, 0, SIDE_MAIN),
			   sums_of(table->totals->children, row));
}

static int compare_weights(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

static bool has_dwarf(const struct search *search, image_id id)
{
	const Binary *binary = profile_image(search->table->scope->profile, id)->binary;
	return binary && binary_has_dwarf(binary) && my_code_has_image(search->mine, id);
}

static double least_children_looked_up(const struct search *search)
{
	const Rows *rows = search->table->rows;
	g_autoptr(GArray) weights = array_of(double);
	for (row_id row = 0; row < rows_count(rows); row++) {
		image_id image = row_at(rows, row)->key.image;
		if (image != NO_ID && has_dwarf(search, image))
			g_array_append_vals(weights, &(double){ children_of(search->table, row) },
					    1);
	}
	g_array_sort(weights, compare_weights);
	return weights->len > MOST_LOOKED_UP ? g_array_index(weights, double, MOST_LOOKED_UP) : -1;
}

// Sets whose a frame is. If it is the user's, the spot gets its name and line.
static bool takes_frame(const struct search *search, struct spot *spot, const char *name,
			const char *own_file, struct source_line line)
{
	g_autofree char *shown = name ? demangle(name, DEMANGLE_NORMAL) : NULL;
	spot->whose = my_code_judge(search->mine, spot->image, shown ?: name, own_file);
	if (spot->whose != MY_CODE) {
		spot->is_innermost = false;
		return spot->whose == STARTS_PROGRAM;
	}
	bool has_line =
		line.number && my_code_has_line(search->mine, spot->image, own_file, line.file);
	spot->name = name;
	spot->line = has_line ? line : (struct source_line){ own_file, 0 };
	return true;
}

static struct source_line as_source_line(struct code_line line)
{
	return (struct source_line){ line.file, line.number };
}

// `location` has no address if it stands for its whole symbol.
static void look_up(const struct search *search, const struct location *location, bool has_address,
		    struct spot *spot)
{
	const struct symbol *symbol =
		profile_symbol(search->table->scope->profile, location->symbol);
	Binary *binary = location->origin->binary;
	uint64_t address = location->address + location->origin->shift;
	struct code_line line =
		has_address ? binary_line_at(binary, address) : (struct code_line){ 0 };
	g_array_set_size(search->calls, 0);
	if (has_address)
		binary_inlined_at(binary, address, search->calls);
	for_each_in(const struct inlined_call, call, search->calls) {
		if (takes_frame(search, spot, call->name, call->declared.file ?: line.file,
				as_source_line(line)))
			return;
		line = call->site;
	}
	const char *own_file =
		binary_outermost_at(binary, symbol->address).declared.file
			?: defining_file(as_source_line(binary_line_at(binary, symbol->address)));
	takes_frame(search, spot, symbol->name, own_file, as_source_line(line));
}

static struct spot *spot_at(struct search *search, location_id id, row_id row)
{
	if (search->spot_of[id] != NO_ID)
		return &g_array_index(search->spots, struct spot, search->spot_of[id]);
	const Profile *profile = search->table->scope->profile;
	const struct location *location = profile_location(profile, id);
	const struct symbol *symbol = profile_symbol(profile, location->symbol);
	struct spot spot = { .image = symbol->image, .row = row, .is_innermost = true };
	bool may_ask = location->origin && my_code_has_image(search->mine, spot.image);
	spot.is_guess = may_ask && has_dwarf(search, spot.image) &&
			children_of(search->table, row) <= search->least_children;
	struct source_line line = { location->file, location->line };
	if (may_ask && !spot.is_guess)
		look_up(search, location, symbol->location != id, &spot);
	else
		takes_frame(search, &spot, symbol->name,
			    defining_file(symbol->line) ?: defining_file(line), line);
	// An unnamed function is called after its image.
	spot.name = spot.name ?: symbol->shown;
	search->spot_of[id] = search->spots->len;
	g_array_append_val(search->spots, spot);
	return &g_array_index(search->spots, struct spot, search->spot_of[id]);
}

static void charge(struct search *search, const struct record *record)
{
	for (uint32_t i = 0; i < record->depth; i++) {
		struct spot *spot = spot_at(search, record->frames[i],
					    record_row(search->table->rows, record, i));
		if (spot->whose == OTHER_CODE)
			continue;
		if (spot->whose == MY_CODE) {
			spot->weight += record->amount.weight;
			spot->in_libraries += i || !spot->is_innermost ? record->amount.weight : 0;
		}
		return;
	}
	// Without frame pointers a stack ends at once, or at an address that is in no image.
	const Profile *profile = search->table->scope->profile;
	search->unreached += record->amount.weight;
	if (record->depth < 2 ||
	    !strcmp(profile_image(profile,
				  spot_at(search, record->frames[record->depth - 1], NO_ID)->image)
			    ->path,
		    UNKNOWN_IMAGE))
		search->broken += record->amount.weight;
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
		g_autofree char *shown =
			demangle(sum->name, DEMANGLE_NORMAL) ?: g_strdup(sum->name);
		g_autofree char *brief = short_name(shown) ?: g_strdup(shown);
		struct my_line line = { span_escape_unprintable(span_of(brief)) ?: g_strdup(brief),
					sum->line,
					sum->image,
					sum->row,
					sum->weight / total,
					sum->in_libraries / total };
		g_array_append_val(lines->lines, line);
	}
	return lines;
}

MyLines *my_lines_new(const Table *table, unsigned most)
{
	const Scope *scope = table->scope;
	const Profile *profile = scope->profile;
	g_autoptr(MyCode) mine = my_code_new(profile, scope->query->my_code);
	g_autofree uint32_t *spot_of = ids_new(profile->locations->count);
	g_autoptr(GArray) spots = array_of(struct spot);
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	struct search search = { table, mine, 0, spot_of, spots, calls, 0, 0 };
	search.least_children = least_children_looked_up(&search);
	for (image_id id = 0; id < profile->images->count; id++) {
		if (has_dwarf(&search, id))
			my_code_note_lines(mine, id);
	}
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		if (is_first_class_stack(scope, &record))
			charge(&search, &record);
	}
	double total = first_class_weight(table);
	MyLines *lines = list_spots(spots, total, most);
	if (lines->lines->len && profile_holds(profile, HOLDS_STACKS) &&
	    search.broken > MANY_BROKEN * total)
		lines->unreached = search.unreached / total;
	return lines;
}

void my_lines_free(MyLines *lines)
{
	g_array_unref(lines->lines);
	g_free(lines);
}
