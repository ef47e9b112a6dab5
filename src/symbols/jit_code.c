#include "jit_code.h"

struct Generated {
	GArray *functions; // struct generated_function
	GArray *ranges;    // where each of those lies
	GStringChunk *strings;
	GHashTable
		*lines; // a function -> its struct generated_line, sorted, once they are asked for
};

Generated *generated_new(const struct generated_function *functions, size_t count,
			 struct symbol_table *table)
{
	Generated *generated = g_new(Generated, 1);
	*generated = (Generated){
		g_array_sized_new(false, false, sizeof *functions, (unsigned)count + 1),
		array_of(struct range), table->strings,
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)
	};
	g_autoptr(GArray) candidates = array_of(struct candidate);
	for (size_t i = 0; i < count; i++) {
		struct generated_function function = functions[i];
		if (!function.size || function.size > UINT64_MAX - function.address)
			continue;
		function.name = g_string_chunk_insert_const(table->strings, function.name);
		function.code.size = MIN(function.code.size, function.size);
		struct candidate symbol = { .address = function.address,
					    .size = function.size,
					    .section_end = UINT64_MAX,
					    .name = function.name,
					    .preference = i };
		g_array_append_val(candidates, symbol);
		ranges_add(generated->ranges, function.address, function.address + function.size,
			   generated->functions->len);
		g_array_append_val(generated->functions, function);
	}
	table->sizes_bind = true;
	symbol_table_fill(table, candidates);
	ranges_sort(generated->ranges);
	return generated;
}

void generated_free(Generated *generated)
{
	g_array_unref(generated->functions);
	g_array_unref(generated->ranges);
	g_hash_table_unref(generated->lines);
	g_free(generated);
}

const struct generated_function *generated_function_at(const Generated *generated, uint64_t address)
{
	const struct range *range = ranges_find(generated->ranges, address);
	return range ? &g_array_index(generated->functions, struct generated_function, range->item)
		     : NULL;
}

struct span generated_bytes(const Generated *generated, uint64_t address, uint64_t size)
{
	const struct generated_function *function = generated_function_at(generated, address);
	struct span rest = function ? span_skip(function->code, MIN(address - function->address,
								    function->code.size))
				    : span_of("");
	return size <= rest.size ? (struct span){ rest.at, size } : span_of("");
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(((const struct generated_line *)left)->offset,
		       ((const struct generated_line *)right)->offset);
}

struct code_line generated_line(Generated *generated, uint64_t address)
{
	const struct generated_function *function = generated_function_at(generated, address);
	if (!function || !function->read_lines)
		return (struct code_line){ 0 };
	GArray *lines = g_hash_table_lookup(generated->lines, function);
	if (!lines) {
		function->read_lines(function, generated->strings,
				     lines = array_of(struct generated_line));
		g_array_sort(lines, compare_offsets);
		g_hash_table_insert(generated->lines, (void *)function, lines);
	}
	// Of the entries at one offset, the last counts.
	const struct generated_line *all = (const struct generated_line *)lines->data;
	uint32_t low = 0;
	for (uint32_t high = lines->len; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (all[middle].offset <= address - function->address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? all[low - 1].line : (struct code_line){ 0 };
}
