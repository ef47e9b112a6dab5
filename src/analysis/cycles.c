// Finds the rows that call themselves through others: Tarjan's algorithm, without recursion.
#include "parts.h"

#include "analysis/groups.h"

struct search {
	Groups *callees;
	const row_id *edges;
	uint32_t *number, *low, *next; // by row; `number` is NO_ID before a visit
	bool *open;
	GArray *path, *component;
	uint32_t visited;
};

static void enter(struct search *search, row_id row)
{
	search->number[row] = search->low[row] = search->visited++;
	search->next[row] = search->callees->starts[row];
	search->open[row] = true;
	g_array_append_val(search->path, row);
	g_array_append_val(search->component, row);
}

static row_id pop(GArray *stack)
{
	row_id row = g_array_index(stack, row_id, stack->len - 1);
	g_array_set_size(stack, stack->len - 1);
	return row;
}

static void leave(Table *table, struct search *search)
{
	row_id row = pop(search->path);
	if (search->path->len) {
		uint32_t *low =
			&search->low[g_array_index(search->path, row_id, search->path->len - 1)];
		*low = MIN(*low, search->low[row]);
	}
	if (search->low[row] != search->number[row])
		return;
	for (row_id member; (member = pop(search->component)) != row;) {
		search->open[member] = false;
		table_row(table, member)->upper_bound = table_row(table, row)->upper_bound = true;
	}
	search->open[row] = false;
}

void table_mark_cycles(Table *table, const GArray *edges)
{
	uint32_t count = table->rows->count;
	g_autoptr(Groups) callees =
		groups_new((const row_id *)edges->data, 2, edges->len / 2, count);
	g_autofree uint32_t *number = ids_new(count), *low = ids_new(count), *next = ids_new(count);
	g_autofree bool *open = g_new0(bool, count + 1);
	g_autoptr(GArray) path = array_of(row_id);
	g_autoptr(GArray) component = array_of(row_id);
	struct search search = {
		callees, (const row_id *)edges->data, number, low, next, open, path, component, 0
	};
	for (row_id root = 0; root < count; root++) {
		if (number[root] == NO_ID)
			enter(&search, root);
		while (path->len) {
			row_id row = g_array_index(path, row_id, path->len - 1);
			if (next[row] == callees->starts[row + 1]) {
				leave(table, &search);
				continue;
			}
			row_id callee = search.edges[2 * (size_t)callees->members[next[row]++] + 1];
			if (number[callee] == NO_ID)
				enter(&search, callee);
			else if (open[callee])
				low[row] = MIN(low[row], number[callee]);
		}
	}
}
