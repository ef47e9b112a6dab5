// Each space is a treap, ordered by start address. A change copies the nodes on its path and shares
// the rest. Priorities are random, so no input can make the tree deep.
#include "address_spaces.h"

struct node {
	struct mapping mapping;
	uint32_t priority;
	space_id below[2];
};

Maps *maps_new(void)
{
	return g_array_set_size(array_of(struct node), EMPTY_SPACE + 1);
}

static struct node *node_at(const Maps *maps, space_id id)
{
	return &g_array_index(maps, struct node, id);
}

// Nodes from `fresh` on belong to the space being made, and are changed in place.
struct change {
	Maps *maps;
	space_id fresh;
};

static space_id with_child(const struct change *change, space_id id, int side, space_id child)
{
	if (id < change->fresh && node_at(change->maps, id)->below[side] != child) {
		struct node copy = *node_at(change->maps, id);
		id = g_array_append_val(change->maps, copy)->len - 1;
	}
	node_at(change->maps, id)->below[side] = child;
	return id;
}

// Splits a tree into the mappings that start before `address`, and the rest.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree.
static void split(const struct change *change, space_id id, uint64_t address, space_id parts[2])
{
	parts[0] = parts[1] = EMPTY_SPACE;
	if (id == EMPTY_SPACE)
		return;
	int side = node_at(change->maps, id)->mapping.start < address;
	split(change, node_at(change->maps, id)->below[side], address, parts);
	parts[!side] = with_child(change, id, side, parts[!side]);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree.
static space_id join(const struct change *change, space_id low, space_id high)
{
	if (low == EMPTY_SPACE || high == EMPTY_SPACE)
		return low + high;
	struct node a = *node_at(change->maps, low), b = *node_at(change->maps, high);
	return a.priority > b.priority ? with_child(change, low, 1, join(change, a.below[1], high))
				       : with_child(change, high, 0, join(change, low, b.below[0]));
}

// Returns the mapping that starts last at or before the address.
static const struct mapping *floor_of(const Maps *maps, space_id id, uint64_t address)
{
	const struct mapping *found = NULL;
	while (id != EMPTY_SPACE) {
		const struct node *node = node_at(maps, id);
		int side = node->mapping.start <= address;
		found = side ? &node->mapping : found;
		id = node->below[side];
	}
	return found;
}

const struct mapping *maps_find(const Maps *maps, space_id space, uint64_t address)
{
	const struct mapping *found = floor_of(maps, space, address);
	return found && address < found->end && found->module != NO_ID ? found : NULL;
}

uint64_t maps_end(const Maps *maps, space_id space, uint64_t address)
{
	const struct mapping *found = floor_of(maps, space, address);
	return found && address < found->end ? found->end : 0;
}

static space_id leaf(Maps *maps, const struct mapping *mapping)
{
	struct node node = { .mapping = *mapping, .priority = g_random_int() };
	return g_array_append_val(maps, node)->len - 1;
}

// A mapping that begins further left needs no trimming: look-ups stop at the nearest start.
space_id maps_add(Maps *maps, space_id space, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return space;
	const struct mapping *last = floor_of(maps, space, mapping->end);
	bool survives = last && last->start < mapping->end && last->end > mapping->end;
	struct mapping rest = survives ? *last : *mapping;
	rest.start = mapping->end;

	struct change change = { maps, maps->len };
	space_id outer[2], inner[2];
	split(&change, space, mapping->start, outer);
	split(&change, outer[1], mapping->end, inner);
	space_id high = survives ? join(&change, leaf(maps, &rest), inner[1]) : inner[1];
	return join(&change, join(&change, outer[0], leaf(maps, mapping)), high);
}
