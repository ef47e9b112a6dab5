#include "table.h"

static const char *const anchor_names[ANCHORS] = { "_text", "_stext" };

void symbol_table_init(struct symbol_table *table)
{
	*table = (struct symbol_table){ .strings = g_string_chunk_new(1024),
					.symbols = array_of(struct code_symbol),
					.ranges = array_of(struct range) };
}

void symbol_table_clear(struct symbol_table *table)
{
	g_array_unref(table->ranges);
	g_array_unref(table->symbols);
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
	return COMPARE(a->address, b->address) ?: COMPARE(b->preference, a->preference);
}

void symbol_table_fill(struct symbol_table *table, GArray *candidates)
{
	g_array_sort(candidates, compare_candidates);
	const struct candidate *all = (const struct candidate *)candidates->data;
	struct code_symbol *symbols =
		(void *)g_array_set_size(table->symbols, candidates->len)->data;
	struct range *ranges = (void *)g_array_set_size(table->ranges, candidates->len)->data;
	uint32_t count = 0;
	for (size_t i = 0, next; i < candidates->len; i = next) {
		const struct candidate *best = &all[i];
		uint64_t size = 0, end = best->section_end;
		for (next = i; next < candidates->len && all[next].address == best->address; next++)
			size = size ?: all[next].size;
		if (!best->name)
			continue;
		if (next < candidates->len)
			end = MIN(end, all[next].address);
		uint64_t reach = end - best->address;
		size = MIN(size, best->section_end - best->address);
		symbols[count] =
			(struct code_symbol){ best->address, size, reach, best->name, best->unit };
		uint64_t length = size || table->sizes_bind ? size : reach;
		ranges[count] =
			(struct range){ best->address, best->address + length, count, NO_ID };
		count++;
	}
	g_array_set_size(table->symbols, count);
	ranges_link(g_array_set_size(table->ranges, count));
}
