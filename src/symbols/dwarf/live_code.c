#include "live_code.h"

enum { HIGHEST_SMALL_MARK = 1 };

LiveCode live_code_of(const struct elf_file *file, const struct symbol_table *symbols)
{
	LiveCode code = { array_of(struct range), symbols };
	for (unsigned i = 0; file->code && i < file->code->len; i++) {
		struct range section = g_array_index(file->code, struct range, i);
		ranges_add(code.sections, section.start, section.end, i);
	}
	ranges_sort(code.sections);
	return code;
}

void live_code_clear(LiveCode *code)
{
	g_clear_pointer(&code->sections, g_array_unref);
}

bool live_code_is_confirmed(const LiveCode *code, uint64_t start, uint64_t end)
{
	const struct range *first = ranges_floor(code->symbols->ranges, start),
			   *last = ranges_floor(code->symbols->ranges, end - 1);
	// A symbol that states no size may end anywhere.
	return first && last && first->start == start &&
	       (last->end == end || !symbol_table_at(code->symbols, last->item)->size);
}

bool live_code_may_hold(const LiveCode *code, uint64_t start, uint64_t end)
{
	// Firmware has real code at address 0.
	return start < end && ranges_find(code->sections, start) &&
	       (start > HIGHEST_SMALL_MARK || live_code_is_confirmed(code, start, end));
}

// A file's local symbols may have been stripped.
static bool overlaps_no_symbol(const LiveCode *code, uint64_t start, uint64_t end)
{
	const struct range *last = ranges_floor(code->symbols->ranges, end - 1);
	return !last || last->end <= start;
}

bool live_code_has_function(const LiveCode *code, uint64_t start, uint64_t end,
			    uint64_t dropped_end)
{
	return live_code_may_hold(code, start, end) &&
	       (start >= dropped_end || live_code_is_confirmed(code, start, end) ||
		overlaps_no_symbol(code, start, end));
}
