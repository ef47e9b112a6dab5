#include "jit_code.h"

struct Generated {
	GArray *functions; // struct generated_function of those with code, without names and lines
	GArray *code_ranges; // where each of those lies
	GArray *lines;       // struct code_line
	GArray *line_ranges; // from where each of those starts to the end of its function
};

static void add_code(Generated *generated, const struct generated_function *function)
{
	struct span code = { function->code.at, MIN(function->code.size, function->size) };
	if (!code.size)
		return;
	struct generated_function kept = { .address = function->address,
					   .size = function->size,
					   .code = code,
					   .eh_frame = function->eh_frame };
	struct range range = { function->address, function->address + code.size,
			       generated->functions->len, NO_ID };
	g_array_append_val(generated->functions, kept);
	g_array_append_val(generated->code_ranges, range);
}

static void add_lines(Generated *generated, const struct generated_function *function,
		      GStringChunk *strings)
{
	for (size_t i = 0; i < function->line_count; i++) {
		struct code_line line = function->lines[i].line;
		struct range range = { function->lines[i].address,
				       function->address + function->size, generated->lines->len,
				       NO_ID };
		if (range.start < function->address || range.start >= range.end)
			continue;
		line.file = line.file ? g_string_chunk_insert_const(strings, line.file) : NULL;
		g_array_append_val(generated->lines, line);
		g_array_append_val(generated->line_ranges, range);
	}
}

Generated *generated_new(const struct generated_function *functions, size_t count,
			 struct symbol_table *table)
{
	Generated *generated = g_new(Generated, 1);
	*generated = (Generated){ array_of(struct generated_function), array_of(struct range),
				  array_of(struct code_line), array_of(struct range) };
	g_autoptr(GArray) candidates = array_of(struct candidate);
	for (size_t i = 0; i < count; i++) {
		const struct generated_function *function = &functions[i];
		if (!function->size || function->size > UINT64_MAX - function->address)
			continue;
		struct candidate symbol = {
			.address = function->address,
			.size = function->size,
			.section_end = UINT64_MAX,
			.name = g_string_chunk_insert_const(table->strings, function->name),
			.preference = i,
		};
		g_array_append_val(candidates, symbol);
		add_code(generated, function);
		add_lines(generated, function, table->strings);
	}
	table->sizes_bind = true;
	symbol_table_fill(table, candidates);
	ranges_sort(generated->code_ranges);
	ranges_sort(generated->line_ranges);
	return generated;
}

void generated_free(Generated *generated)
{
	g_array_unref(generated->functions);
	g_array_unref(generated->code_ranges);
	g_array_unref(generated->lines);
	g_array_unref(generated->line_ranges);
	g_free(generated);
}

const struct generated_function *generated_function_at(const Generated *generated, uint64_t address)
{
	const struct range *range = ranges_find(generated->code_ranges, address);
	return range ? &g_array_index(generated->functions, struct generated_function, range->item)
		     : NULL;
}

struct span generated_bytes(const Generated *generated, uint64_t address, uint64_t size)
{
	const struct generated_function *function = generated_function_at(generated, address);
	struct span rest =
		function ? span_skip(function->code, address - function->address) : span_of("");
	return size <= rest.size ? (struct span){ rest.at, size } : span_of("");
}

struct code_line generated_line(const Generated *generated, uint64_t address)
{
	const struct range *range = ranges_floor(generated->line_ranges, address);
	return range && address < range->end
		       ? g_array_index(generated->lines, struct code_line, range->item)
		       : (struct code_line){ 0 };
}
