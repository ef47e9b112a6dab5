#include "stacks.h"

#include "../common/labels.h"
#include "packing.h"

#include <math.h>

// The row of a grouping by code that a place is in, as the page numbers it.
static uint32_t group_of_place(const struct grouping *grouping, const struct place *place)
{
	return place->location == NO_ID ? NO_ID
					: grouping->exported->positions[rows_of_frame(
						  grouping->table->rows, 0, place->location)];
}

// The same for a grouping by owner, and a context.
static uint32_t group_of_context(const struct grouping *grouping, context_id context)
{
	const Rows *rows = grouping->table->rows;
	row_id row = rows_find(rows, rows_owner_of(rows, context), NO_ID);
	return row == NO_ID ? NO_ID : grouping->exported->positions[row];
}

static bool is_by_owner(const struct grouping *grouping)
{
	return grouping->table->rows->keys.grain == GRAIN_NONE;
}

static void pack_nests(Writer *out, const PageData *data)
{
	const PageLines *lines = data->lines;
	g_autofree uint32_t *positions = ids_new(lines->all->count);
	for (uint32_t i = 0; i < lines->in_order->len; i++)
		positions[g_array_index(lines->in_order, line_id, i)] = i;
	g_autoptr(GArray) counts = array_of(uint32_t);
	g_autoptr(GArray) sites = array_of(uint32_t);
	pack_open(out, "nests", '{');
	pack_open(out, "lines", '[');
	for (place_id id = 0; id < data->places->on_stacks; id++) {
		struct nest nest = nest_at(lines, data->places->each[id].key.nest);
		for (uint32_t i = 0; i < nest.count; i++)
			pack_number(out, NULL, positions[nest.lines[i]]);
		uint32_t site = nest.site == NO_ID ? NO_ID : positions[nest.site];
		g_array_append_val(counts, nest.count);
		g_array_append_val(sites, site);
	}
	pack_close(out, ']');
	pack_ids(out, "counts", counts);
	pack_ids(out, "sites", sites);
	pack_close(out, '}');
}

static void pack_places(Writer *out, const PageData *data)
{
	g_autoptr(GArray) counts = g_array_set_size(array_of(uint32_t), data->exported->rows->len);
	for (place_id id = 0; id < data->places->on_stacks; id++) {
		row_id row = data->places->each[id].key.row;
		g_array_index(counts, uint32_t, data->exported->positions[row])++;
	}
	pack_ids(out, "placeCounts", counts);
	if (data->adds_up && data->lines)
		pack_nests(out, data);
	pack_open(out, "whose", '[');
	for (place_id id = 0; data->whose && id < data->places->on_stacks; id++)
		pack_number(out, NULL, data->whose[data->places->each[id].location]);
	pack_close(out, ']');
}

// An origin is what the page tells apart of a context, other than its time. Its key has these
// words, and then a row for each grouping.
enum { OF_CLASS, OF_SIDE, OF_STATE, OF_GROUPINGS };

// By series, the words OF_CLASS and OF_SIDE as one number.
static uint32_t *sides_of_series(const Scope *scope)
{
	uint32_t *sides = ids_new(scope->classes->series_count);
	for (uint32_t i = 0; i < scope->classes->count * SIDES; i++) {
		const struct class_side *side = scope_side(scope, i / SIDES, i % SIDES);
		for (uint32_t run = 0; run < side->runs; run++)
			sides[side->first_series + run] = i;
	}
	return sides;
}

// Adds the origins to a table, and returns that of each context.
static uint32_t *find_origins(const View *view, Interner *origins)
{
	const Profile *profile = view->scope->profile;
	const PageData *data = view->page_data;
	uint32_t *origin_of = ids_new(profile->contexts->count);
	g_autofree uint32_t *sides = sides_of_series(view->scope);
	g_autofree uint32_t *key = ids_new(OF_GROUPINGS + data->groupings->len);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		uint32_t series = scope_series(view->scope, id), size = OF_GROUPINGS;
		if (series == NO_ID)
			continue;
		key[OF_CLASS] = sides[series] / SIDES;
		key[OF_SIDE] = sides[series] % SIDES;
		key[OF_STATE] = label_state(profile_context(profile, id)->labels);
		for_each_in(const struct grouping, grouping, data->groupings) {
			bool tells = data->adds_up && is_by_owner(grouping);
			key[size++] = tells ? group_of_context(grouping, id) : NO_ID;
		}
		origin_of[id] = interner_add(origins, key, size * sizeof *key);
	}
	return origin_of;
}

static void pack_origin_words(Writer *out, const char *name, const Interner *origins, unsigned word)
{
	pack_open(out, name, '[');
	for (uint32_t id = 0; id < origins->count; id++)
		pack_number(out, NULL, ((const int32_t *)interner_key(origins, id))[word]);
	pack_close(out, ']');
}

static void pack_groups(Writer *out, const PageData *data, const Interner *origins)
{
	pack_open(out, "groups", '[');
	for (unsigned i = 0; i < data->groupings->len; i++) {
		const struct grouping *grouping =
			&g_array_index(data->groupings, struct grouping, i);
		pack_open(out, NULL, '{');
		if (is_by_owner(grouping)) {
			pack_origin_words(out, "ofOrigins", origins, OF_GROUPINGS + i);
		} else {
			pack_open(out, "ofPlaces", '[');
			for (place_id id = 0; id < data->places->on_stacks; id++)
				pack_number(
					out, NULL,
					(int32_t)group_of_place(grouping, &data->places->each[id]));
			pack_close(out, ']');
		}
		pack_close(out, '}');
	}
	pack_close(out, ']');
}

// Each place has only a few followers, that is places that come next in some stack. A frame is
// written as its index among those of the frame before, and so mostly takes one digit.
struct follower {
	struct {
		place_id before, place; // one past the last place is before all stacks
	} key;
	uint32_t index;
};

// The arrays of the type PackedStacks in data.js, while they are filled.
struct packing {
	const View *view;
	const uint32_t *origin_of; // by context
	struct stretch *time_of;   // by context
	GArray *path;            // the places of the stack at hand, after the one before all stacks
	GArray *follower_counts; // by place
	place_id *first_follower;                                            // by place
	Catalog *followers;                                                  // the others
	Writer *frames, *shared, *added, *portion_counts, *origins, *slices; // of put_packed()
	GArray *amounts;
	uint32_t portion_count, origin, slice; // of the stack at hand, and of its last portion
};

static uint32_t follower_index(struct packing *packing, place_id before, place_id place)
{
	if (packing->first_follower[before] == place)
		return 0;
	uint32_t *count = &g_array_index(packing->follower_counts, uint32_t, before);
	if (!*count) {
		packing->first_follower[before] = place;
		return (*count)++;
	}
	struct follower *follower = catalog_put(packing->followers, (place_id[]){ before, place });
	return follower->index = follower->index ?: (*count)++;
}

static void pack_followers(Writer *out, const struct packing *packing)
{
	const GArray *counts = packing->follower_counts;
	g_autofree uint32_t *starts = g_new0(uint32_t, counts->len + 1);
	for (place_id id = 0; id < counts->len; id++)
		starts[id + 1] = starts[id] + g_array_index(counts, uint32_t, id);
	g_autoptr(GArray) places = g_array_set_size(array_of(place_id), starts[counts->len]);
	for (place_id id = 0; id < counts->len; id++) {
		if (starts[id] < starts[id + 1])
			g_array_index(places, place_id, starts[id]) = packing->first_follower[id];
	}
	for (uint32_t id = 0; id < packing->followers->count; id++) {
		const struct follower *follower = catalog_at(packing->followers, id);
		g_array_index(places, place_id, starts[follower->key.before] + follower->index) =
			follower->key.place;
	}
	pack_numbers(out, "followerCounts", counts);
	pack_numbers(out, "followers", places);
}

// In the page, a portion is the samples of one stack, origin and slice.
static void add_portion(struct packing *packing, uint32_t origin, uint32_t slice,
			struct amount amount)
{
	GArray *amounts = packing->amounts;
	if (packing->portion_count && packing->origin == origin && packing->slice == slice)
		return amount_add(&g_array_index(amounts, struct amount, amounts->len - 1), amount);
	packing->portion_count++;
	put_packed(packing->origins, packing->origin = origin);
	put_packed(packing->slices, packing->slice = slice);
	g_array_append_val(amounts, amount);
}

// Only a wait touches several slices. It is counted in the first, and its time is divided.
static void add_portions(struct packing *packing, const struct portion *portion)
{
	const PageData *data = packing->view->page_data;
	uint32_t origin = packing->origin_of[portion->context];
	if (!data->slice)
		return add_portion(packing, origin, 0, portion->amount);
	struct stretch all = packing->time_of[portion->context];
	struct amount left = portion->amount;
	for (uint64_t time = all.start; time < all.end;) {
		uint64_t end = MIN(slice_at(time, data->slice).end, all.end);
		double part = (double)(end - time) / (double)(all.end - time);
		struct amount amount = { left.samples,
					 end < all.end ? round(part * left.weight) : left.weight };
		add_portion(packing, origin, (uint32_t)((time - data->times.start) / data->slice),
			    amount);
		left = (struct amount){ 0, left.weight - amount.weight };
		time = end;
	}
}

static bool add_stack(void *data, const struct page_stack *stack)
{
	struct packing *packing = data;
	if (packing->path->len <= stack->shared + stack->added)
		g_array_set_size(packing->path, stack->shared + stack->added + 1);
	place_id *path = &g_array_index(packing->path, place_id, stack->shared);
	for (uint32_t i = 0; i < stack->added; i++) {
		path[i + 1] = stack->frames[i];
		put_packed(packing->frames, follower_index(packing, path[i], path[i + 1]));
	}
	packing->portion_count = 0;
	for (uint32_t i = 0; i < stack->portion_count; i++)
		add_portions(packing, &stack->portions[i]);
	put_packed(packing->shared, stack->shared);
	put_packed(packing->added, stack->added);
	put_packed(packing->portion_counts, packing->portion_count);
	return true;
}

static void pack_times(Writer *out, const PageData *data, const Writer *slices)
{
	pack_open(out, "times", '{');
	pack_number(out, "length", (int64_t)data->slice);
	pack_number(out, "first", (int64_t)(data->times.start / data->slice));
	pack_number(out, "count", (int64_t)count_slices(data->times, data->slice));
	pack_packed(out, "slices", slices);
	pack_close(out, '}');
}

static struct packing packing_new(const View *view, const uint32_t *origin_of)
{
	const Profile *profile = view->scope->profile;
	place_id outside = view->page_data->places->on_stacks;
	struct packing packing = {
		view,
		origin_of,
		.time_of = g_new(struct stretch, profile->contexts->count + 1),
		.path = g_array_append_val(array_of(place_id), outside),
		.follower_counts = g_array_set_size(array_of(uint32_t), outside + 1),
		.first_follower = ids_new(outside + 1),
		.followers = catalog_of(struct follower),
		.frames = writer_new(-1),
		.shared = writer_new(-1),
		.added = writer_new(-1),
		.portion_counts = writer_new(-1),
		.origins = writer_new(-1),
		.slices = writer_new(-1),
		.amounts = array_of(struct amount),
	};
	for (context_id id = 0; id < profile->contexts->count; id++)
		packing.time_of[id] = label_slice(profile_context(profile, id)->labels);
	return packing;
}

static void packing_clear(struct packing *packing)
{
	g_free(packing->time_of);
	g_array_unref(packing->path);
	g_array_unref(packing->follower_counts);
	g_free(packing->first_follower);
	catalog_free(packing->followers);
	writer_free(packing->frames);
	writer_free(packing->shared);
	writer_free(packing->added);
	writer_free(packing->portion_counts);
	writer_free(packing->origins);
	writer_free(packing->slices);
	g_array_unref(packing->amounts);
}

void pack_stacks(Writer *out, const View *view)
{
	const PageData *data = view->page_data;
	g_autoptr(Interner) all_origins = interner_new(0);
	g_autofree uint32_t *origin_of = find_origins(view, all_origins);
	struct packing packing = packing_new(view, origin_of);
	page_stacks_visit(data->stacks, add_stack, &packing);
	pack_open(out, "stacks", '{');
	pack_places(out, data);
	pack_followers(out, &packing);
	pack_packed(out, "frames", packing.frames);
	pack_packed(out, "shared", packing.shared);
	pack_packed(out, "added", packing.added);
	pack_packed(out, "portionCounts", packing.portion_counts);
	pack_packed(out, "origins", packing.origins);
	double scale = 1;
	for (uint32_t class = 0; class < view->scope->classes->count; ++class)
		scale = MAX(scale, whole_scale(view->scope, class));
	pack_open(out, "amounts", '{');
	pack_amounts(out, packing.amounts, scale);
	pack_close(out, '}');
	pack_origin_words(out, "classes", all_origins, OF_CLASS);
	pack_origin_words(out, "sides", all_origins, OF_SIDE);
	pack_origin_words(out, "states", all_origins, OF_STATE);
	if (data->adds_up)
		pack_groups(out, data, all_origins);
	if (data->slice)
		pack_times(out, data, packing.slices);
	pack_close(out, '}');
	packing_clear(&packing);
}
