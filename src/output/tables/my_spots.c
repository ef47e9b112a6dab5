#include "my_spots.h"

#include "model/names.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

// Debug data is read for so many functions, those with the most samples including callees.
enum { MOST_LOOKED_UP = 200 };

static double children_of(const Table *table, row_id row)
{
	return side_weight(scope_side(table->scope, 0, SIDE_MAIN),
			   sums_of(table->totals->children, row));
}

static int compare_weights(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

static bool has_dwarf(const MySpots *all, image_id id)
{
	const Binary *binary = profile_image(all->table->scope->profile, id)->binary;
	return binary && binary_has_dwarf(binary) && my_code_has_image(all->mine, id);
}

static double least_children_looked_up(const MySpots *all)
{
	const Rows *rows = all->table->rows;
	g_autoptr(GArray) weights = array_of(double);
	for (row_id row = 0; row < rows_count(rows); row++) {
		image_id image = row_at(rows, row)->key.image;
		if (image != NO_ID && has_dwarf(all, image))
			g_array_append_vals(weights, &(double){ children_of(all->table, row) }, 1);
	}
	g_array_sort(weights, compare_weights);
	return weights->len > MOST_LOOKED_UP ? g_array_index(weights, double, MOST_LOOKED_UP) : -1;
}

// Sets whose a frame is. If it is the user's, the spot gets its name and line.
static bool takes_frame(const MySpots *all, struct spot *spot, const char *name,
			const char *own_file, struct source_line line)
{
	g_autofree char *shown = name ? demangle(name, DEMANGLE_NORMAL) : NULL;
	spot->whose = my_code_judge(all->mine, spot->image, shown ?: name, own_file);
	if (spot->whose != MY_CODE) {
		spot->is_innermost = false;
		return spot->whose == STARTS_PROGRAM;
	}
	bool has_line =
		line.number && my_code_has_line(all->mine, spot->image, own_file, line.file);
	spot->name = name;
	spot->line = has_line ? line : (struct source_line){ own_file, 0 };
	return true;
}

static struct source_line as_source_line(struct code_line line)
{
	return (struct source_line){ line.file, line.number };
}

// `location` has no address if it stands for its whole symbol.
static void look_up(const MySpots *all, const struct location *location, bool has_address,
		    struct spot *spot)
{
	const struct symbol *symbol = profile_symbol(all->table->scope->profile, location->symbol);
	Binary *binary = location->origin->binary;
	uint64_t address = location->address + location->origin->shift;
	struct code_line line =
		has_address ? binary_line_at(binary, address) : (struct code_line){ 0 };
	g_array_set_size(all->calls, 0);
	if (has_address)
		binary_inlined_at(binary, address, all->calls);
	for_each_in(const struct inlined_call, call, all->calls) {
		if (takes_frame(all, spot, call->name, call->declared.file ?: line.file,
				as_source_line(line)))
			return;
		line = call->site;
	}
	const char *own_file =
		binary_outermost_at(binary, symbol->address).declared.file
			?: defining_file(as_source_line(binary_line_at(binary, symbol->address)));
	takes_frame(all, spot, symbol->name, own_file, as_source_line(line));
}

static struct spot *spot_at(MySpots *all, location_id id, row_id row)
{
	if (all->spot_of[id] != NO_ID)
		return &g_array_index(all->spots, struct spot, all->spot_of[id]);
	const Profile *profile = all->table->scope->profile;
	const struct location *location = profile_location(profile, id);
	const struct symbol *symbol = profile_symbol(profile, location->symbol);
	struct spot spot = { .image = symbol->image, .row = row, .is_innermost = true };
	bool may_ask = location->origin && my_code_has_image(all->mine, spot.image);
	spot.is_guess = may_ask && has_dwarf(all, spot.image) &&
			children_of(all->table, row) <= all->least_children;
	struct source_line line = { location->file, location->line };
	if (may_ask && !spot.is_guess)
		look_up(all, location, symbol->location != id, &spot);
	else
		takes_frame(all, &spot, symbol->name,
			    defining_file(symbol->line) ?: defining_file(line), line);
	// An unnamed function is called after its image.
	spot.name = spot.name ?: symbol->shown;
	all->spot_of[id] = all->spots->len;
	g_array_append_val(all->spots, spot);
	return &g_array_index(all->spots, struct spot, all->spot_of[id]);
}

MySpots *my_spots_new(const Table *table)
{
	const Profile *profile = table->scope->profile;
	MySpots *all = g_new(MySpots, 1);
	*all = (MySpots){ table,
			  my_code_new(profile, table->scope->query->my_code),
			  0,
			  ids_new(profile->locations->count),
			  array_of(struct spot),
			  array_of(struct inlined_call) };
	all->least_children = least_children_looked_up(all);
	for (image_id id = 0; id < profile->images->count; id++) {
		if (has_dwarf(all, id))
			my_code_note_lines(all->mine, id);
	}
	return all;
}

void my_spots_free(MySpots *all)
{
	my_code_free(all->mine);
	g_free(all->spot_of);
	g_array_unref(all->spots);
	g_array_unref(all->calls);
	g_free(all);
}

struct spot *my_spot_in(MySpots *all, const struct record *stack, uint32_t *frame)
{
	for (*frame = 0; *frame < stack->depth; ++*frame) {
		struct spot *spot = spot_at(all, stack->frames[*frame],
					    record_row(all->table->rows, stack, *frame));
		if (spot->whose != OTHER_CODE)
			return spot;
	}
	return NULL;
}

char *spot_function(const struct spot *spot)
{
	g_autofree char *shown = demangle(spot->name, DEMANGLE_NORMAL) ?: g_strdup(spot->name);
	g_autofree char *brief = short_name(shown) ?: g_strdup(shown);
	return span_escape_unprintable(span_of(brief)) ?: g_steal_pointer(&brief);
}

char *place_text(const Profile *profile, struct source_line line, image_id image)
{
	if (!line.file)
		return g_strdup(profile_image(profile, image)->name);
	struct span name = span_of(base_name(line.file));
	g_autofree char *file = span_escape_unprintable(name) ?: span_dup(name);
	return line.number ? g_strdup_printf("%s:%" PRIu64, file, line.number)
			   : g_steal_pointer(&file);
}
