#include "functions.h"

#include "../common/addresses.h"
#include "analysis/buckets.h"
#include "base/parallel.h"

// In code without names, samples that are further apart than this start another range.
enum { WIDEST_GAP = 256 };

static void function_clear(void *data)
{
	struct function *function = data;
	g_array_unref(function->spots);
	g_array_unref(function->ranges);
}

static void listed_image_clear(void *data)
{
	struct listed_image *listed = data;
	g_array_unref(listed->functions);
	g_clear_pointer(&listed->disassembly, disassembly_free);
}

static int compare_spots(const void *a, const void *b)
{
	return COMPARE(((const struct spot *)a)->address, ((const struct spot *)b)->address);
}

// By row, an array of its spots if it is shown. The caller takes over the arrays.
static GArray **gather_spots(const Table *table)
{
	const Profile *profile = table->scope->profile;
	GArray **spots = g_new0(GArray *, rows_count(table->rows) + 1);
	for_each_in(const row_id, row, table_shown(table))
		spots[*row] = array_of(struct spot);
	for (location_id id = 0; id < profile->locations->count; id++) {
		row_id row = shown_row_at(table, id);
		if (row == NO_ID || !has_code_address(profile, id))
			continue;
		struct spot spot = { code_address(profile, id), id };
		g_array_append_val(spots[row], spot);
	}
	for_each_in(const row_id, row, table_shown(table))
		g_array_sort(spots[*row], compare_spots);
	return spots;
}

static void add_range(struct function *function, const Binary *binary, struct code_range range)
{
	if (range.end > range.start &&
	    binary_bytes(binary, range.start, range.end - range.start).size)
		g_array_append_val(function->ranges, range);
}

// The whole of the code that holds an address. That is the row's own, except that a JIT may compile
// one function several times.
static struct code_range range_around(const Profile *profile, struct row_names names,
				      uint64_t address)
{
	Binary *binary = names.image->binary;
	uint32_t index = binary_find_symbol(binary, address, EXTENT_STATED);
	const struct code_symbol *symbol = index == NO_ID ? NULL : binary_symbol(binary, index);
	uint64_t start = symbol ? symbol->address : names.address;
	// In a session a function reaches to the next, as in opannotate, and so has its padding.
	uint64_t size = symbol && symbol->size && !profile_count_kind(profile, RUN_SESSION)
				? symbol->size
				: binary_code_at(binary, start).size;
	return (struct code_range){ start, MAX(start + size, address + 1),
				    symbol ? symbol->name : names.symbol->name };
}

static void add_named_ranges(struct function *function, const Profile *profile,
			     struct row_names names)
{
	struct code_range range = { 0 };
	for_each_in(const struct spot, spot, function->spots) {
		if (spot->address < range.end)
			continue;
		struct code_range next = range_around(profile, names, spot->address);
		if (next.start < range.end) {
			range.end = next.end;
		} else {
			add_range(function, names.image->binary, range);
			range = next;
		}
	}
	add_range(function, names.image->binary, range);
}

// Only samples tell where an instruction starts here: at a sample's address, and right behind a
// caller's, which is the last byte of its call.
static void add_unnamed_ranges(struct function *function, struct row_names names,
			       const bool *leaves)
{
	const struct spot *spots = (const struct spot *)function->spots->data;
	for (unsigned first = 0, last; first < function->spots->len; first = last + 1) {
		for (last = first; last + 1 < function->spots->len; last++) {
			if (spots[last + 1].address - spots[last].address > WIDEST_GAP)
				break;
		}
		struct code_range range = { spots[first].address + !leaves[spots[first].location],
					    spots[last].address + 1, "unnamed" };
		add_range(function, names.image->binary, range);
	}
}

static GArray *gather_images(const Table *table)
{
	const Profile *profile = table->scope->profile;
	GArray *images = array_of(struct listed_image);
	g_array_set_clear_func(images, listed_image_clear);
	g_autofree GArray **spots = gather_spots(table);
	g_autofree bool *leaves = sampled_locations(table->scope);
	g_autofree uint32_t *index_of = ids_new(profile->images->count);
	for_each_in(const row_id, row, table_shown(table)) {
		struct row_names names = table_names(table, *row);
		uint32_t *index = &index_of[row_at(table->rows, *row)->key.image];
		if (*index == NO_ID) {
			struct listed_image listed = { names.image, array_of(struct function),
						       NULL };
			g_array_set_clear_func(listed.functions, function_clear);
			*index = images->len;
			g_array_append_val(images, listed);
		}
		struct function function = { *row, spots[*row], array_of(struct code_range) };
		if (names.image->binary && names.name)
			add_named_ranges(&function, profile, names);
		else if (names.image->binary)
			add_unnamed_ranges(&function, names, leaves);
		g_array_append_val(g_array_index(images, struct listed_image, *index).functions,
				   function);
	}
	return images;
}

struct job {
	GArray *images;
	const struct objdump *objdump;
	GError **errors; // by image
};

static void disassemble_image(void *data, size_t index, unsigned worker)
{
	(void)worker;
	const struct job *job = data;
	struct listed_image *listed = &g_array_index(job->images, struct listed_image, index);
	g_autoptr(GArray) ranges = array_of(struct code_range);
	for_each_in(const struct function, function, listed->functions)
		g_array_append_vals(ranges, function->ranges->data, function->ranges->len);
	if (ranges->len)
		listed->disassembly = disassemble(listed->image->binary, ranges, job->objdump,
						  &job->errors[index]);
}

GArray *disassemble_shown_rows(const Table *table, const struct objdump *objdump, GError **error)
{
	g_autoptr(GArray) images = gather_images(table);
	g_autofree GError **errors = g_new0(GError *, images->len + 1);
	parallel_for(MAX(table->scope->query->jobs, 1), images->len, disassemble_image,
		     &(struct job){ images, objdump, errors });
	bool fine = true;
	for (unsigned i = 0; i < images->len; i++) {
		if (errors[i] && fine)
			fine = fail(error, "%s: %s",
				    g_array_index(images, struct listed_image, i).image->path,
				    errors[i]->message);
		g_clear_error(&errors[i]);
	}
	return fine ? g_steal_pointer(&images) : NULL;
}
