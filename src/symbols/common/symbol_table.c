#include "symbol_table.h"

static const char *const anchor_names[ANCHORS] = { "_text", "_stext", "_etext" };

void symbol_table_init(struct symbol_table *table)
{
	*table = (struct symbol_table){ .strings = g_string_chunk_new(1024),
					.ranges = g_array_sized_new(false, false,
								    sizeof(struct range), 1) };
}

void symbol_table_clear(struct symbol_table *table)
{
	g_array_unref(table->ranges);
	g_free(table->symbols);
	g_string_chunk_free(table->strings);
}

void symbol_table_note_anchor(struct symbol_table *table, const char *name, uint64_t address)
{
	for (int i = 0; name[0] == '_' && i < ANCHORS; i++) {
		if (!strcmp(name, anchor_names[i]))
			table->anchors[i] = address;
	}
}

uint64_t symbol_table_anchor(const struct symbol_table *table, const char *name)
{
	for (int i = 0; i < ANCHORS; i++) {
		if (!strcmp(name, anchor_names[i]))
			return table->anchors[i];
	}
	return 0;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

// The kernel lists its own symbols in order, and they are most of its listing. So only what follows
// the ordered start is sorted, and then merged into it. Equals keep their order.
static void sort_by_address(GArray *candidates)
{
	struct candidate *all = (struct candidate *)candidates->data;
	unsigned ordered = 1;
	while (ordered < candidates->len && all[ordered - 1].address <= all[ordered].address)
		ordered++;
	if (ordered >= candidates->len)
		return;
	g_autoptr(GArray) rest = array_of(struct candidate);
	g_array_append_vals(rest, all + ordered, candidates->len - ordered);
	g_array_sort(rest, compare_candidates);
	for (unsigned left = rest->len; left;) {
		const struct candidate *last = &g_array_index(rest, struct candidate, left - 1);
		struct candidate *place = &all[ordered + left - 1];
		if (ordered && all[ordered - 1].address > last->address) {
			*place = all[--ordered];
		} else {
			*place = *last;
			left--;
		}
	}
}

// A signal handler, and the function of a new context, return to the first byte of these, which no
// call precedes. Return addresses are looked up one byte back, so that byte must be theirs.
static bool is_returned_to(const char *name)
{
	static const char *const names[] = { "__restore_rt",          "__restore",
					     "__kernel_rt_sigreturn", "__kernel_sigreturn",
					     "__vdso_rt_sigreturn",   "__start_context",
					     "__startcontext",        NULL };
	return name[0] == '_' && name[1] == '_' && g_strv_contains(names, name);
}

// The symbol before keeps the byte if its stated size includes it.
static void take_byte_before(struct range *ranges, const struct code_symbol *symbols,
			     uint32_t index)
{
	struct range *own = &ranges[index], *before = index ? own - 1 : NULL;
	if (!own->start ||
	    (before && before->start + MAX(symbols[index - 1].size, 1) >= own->start))
		return;
	own->start--;
	if (before)
		before->end = MIN(before->end, own->start);
}

void symbol_table_fill(struct symbol_table *table, GArray *candidates)
{
	sort_by_address(candidates);
	const struct candidate *all = (const struct candidate *)candidates->data;
	struct code_symbol *symbols = table->symbols = g_new(struct code_symbol, candidates->len);
	struct range *ranges = (void *)g_array_set_size(table->ranges, candidates->len)->data;
	uint32_t count = 0;
	for (size_t i = 0, next; i < candidates->len; i = next) {
		// The size is that of the best alias which states one.
		const struct candidate *best = &all[i], *sized = best;
		for (next = i + 1; next < candidates->len && all[next].address == best->address;
		     next++) {
			const struct candidate *alias = &all[next];
			if (alias->preference > best->preference)
				best = alias;
			if (alias->size && (!sized->size || alias->preference > sized->preference))
				sized = alias;
		}
		uint64_t size = sized->size, end = best->section_end;
		if (!best->name)
			continue;
		if (next < candidates->len)
			end = MIN(end, all[next].address);
		uint64_t reach = end - best->address;
		size = MIN(size, best->section_end - best->address);
		symbols[count] = (struct code_symbol){ best->address, code_size(size),
						       code_size(reach), best->name, best->unit };
		uint64_t length = size || table->sizes_bind ? size : reach;
		ranges[count] =
			(struct range){ best->address, best->address + length, count, NO_ID };
		if (is_returned_to(best->name))
			take_byte_before(ranges, symbols, count);
		count++;
	}
	ranges_link(g_array_set_size(table->ranges, count));
}
