// Tarjan's algorithm for strongly connected components, without recursion.
#include "cycles.h"

#include "analysis/groups.h"

struct search {
	Groups *callees;
	Sums *children;
	uint32_t *number, *low, *next; // by row; `number` is NO_ID before a visit
	bool *open;
	GArray *path, *component;
	uint32_t visited;
};

static void enter(struct search *search, uint32_t row)
{
	search->number[row] = search->low[row] = search->visited++;
	search->next[row] = search->callees->starts[row];
	search->open[row] = true;
	g_array_append_val(search->path, row);
	g_array_append_val(search->component, row);
}

static uint32_t pop(GArray *stack)
{
	uint32_t row = g_array_index(stack, uint32_t, stack->len - 1);
	g_array_set_size(stack, stack->len - 1);
	return row;
}

static void leave(struct search *search)
{
	uint32_t row = pop(search->path);
	if (search->path->len) {
		uint32_t *low =
			&search->low[g_array_index(search->path, uint32_t, search->path->len - 1)];
		*low = MIN(*low, search->low[row]);
	}
	if (search->low[row] != search->number[row])
		return;
	for (uint32_t member; (member = pop(search->component)) != row;) {
		search->open[member] = false;
		sums_loosen(search->children, member, AT_MOST);
		sums_loosen(search->children, row, AT_MOST);
	}
	search->open[row] = false;
}

void bound_cycles(Sums *children, const GArray *calls, uint32_t count)
{
	const struct call *all = (const struct call *)calls->data;
	g_autoptr(Groups) callees =
		groups_new(&all->caller, sizeof *all / sizeof all->caller, calls->len, count);
	g_autofree uint32_t *number = ids_new(count), *low = ids_new(count), *next = ids_new(count);
	g_autofree bool *open = g_new0(bool, count + 1);
	g_autoptr(GArray) path = array_of(uint32_t);
	g_autoptr(GArray) component = array_of(uint32_t);
	struct search search = { callees, children, number, low, next, open, path, component, 0 };
	for (uint32_t root = 0; root < count; root++) {
		if (number[root] == NO_ID)
			enter(&search, root);
		while (path->len) {
			uint32_t row = g_array_index(path, uint32_t, path->len - 1);
			if (next[row] == callees->starts[row + 1]) {
				leave(&search);
				continue;
			}
			uint32_t callee = all[callees->members[next[row]++]].callee;
			if (number[callee] == NO_ID)
				enter(&search, callee);
			else if (open[callee])
				low[row] = MIN(low[row], number[callee]);
		}
	}
}
