#include "unit_functions.h"

#include "entries.h"

#include <dwarf.h>

struct search {
	struct unit_functions found;
	const SplitUnit *split;
	const LiveCode *code;
	uint64_t dropped_end;
};

static struct code_entry *entry_at(const struct search *search, uint32_t index)
{
	return &g_array_index(search->found.entries, struct code_entry, index);
}

// Returns the index of the new entry.
static uint32_t add_entry(struct search *search, Dwarf_Die *die, uint32_t parent)
{
	struct unit_functions *found = &search->found;
	uint32_t index = found->entries->len;
	GArray *ranges = parent == NO_ID ? found->functions : found->calls;
	Dwarf_Attribute list;
	if (search->split && dwarf_attr(die, DW_AT_ranges, &list))
		split_unit_ranges(search->split, &list, index, ranges);
	else if (!entry_add_ranges(die, index, ranges))
		found->refusal = found->refusal ?: libdw_refusal();
	struct code_entry entry = {
		.die = *die,
		.parent = parent,
		.function = parent == NO_ID ? index : entry_at(search, parent)->function,
	};
	g_array_append_val(found->entries, entry);
	return index;
}

static bool note_entry(void *search, Dwarf_Die *die, uint32_t *parent)
{
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_subprogram) {
		bool has_code =
			dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
		*parent = has_code ? add_entry(search, die, NO_ID) : NO_ID;
	} else if (tag == DW_TAG_inlined_subroutine && *parent != NO_ID) {
		*parent = add_entry(search, die, *parent);
	}
	return tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site;
}

static bool is_live_function(void *data, const struct range *range)
{
	const struct search *search = data;
	return live_code_has_function(search->code, range->start, range->end, search->dropped_end);
}

// A function has several entries if the linker folded others into it, or if assembly code gives it
// aliases. Reports show its symbol, which is a global one if there is any, so the entry should be
// that one's. A symbol may hold more than DWARF's name, as in "_ZL4stepv" and "step.cold".
static uint64_t likeness_to_symbol(void *data, const struct range *range)
{
	const struct search *search = data;
	const struct symbol_table *symbols = search->code->symbols;
	const struct range *symbol = ranges_find(symbols->ranges, range->start);
	Dwarf_Die *die = &entry_at(search, range->item)->die;
	const char *name = entry_mangled_name(die) ?: entry_name(die);
	bool is_named =
		symbol && name && strstr(symbol_table_at(symbols, symbol->item)->name, name);
	return (uint64_t)entry_is_external(die) << 32 | (is_named ? strlen(name) : 0);
}

static bool is_in_its_function(void *data, const struct range *call)
{
	const struct search *search = data;
	const struct range *function = ranges_find(search->found.functions, call->start);
	return function && function->item == entry_at(search, call->item)->function;
}

struct unit_functions unit_functions_read(Dwarf_Die *unit, SplitUnit *split, const LiveCode *code,
					  uint64_t dropped_end)
{
	struct search search = { { array_of(struct code_entry), array_of(struct range),
				   array_of(struct range), NULL },
				 split,
				 code,
				 dropped_end };
	struct unit_functions *found = &search.found;
	if (!entries_walk(split ? split_unit_root(split) : unit, note_entry, &search))
		found->refusal = found->refusal ?: libdw_refusal();
	ranges_filter(found->functions, is_live_function, &search);
	ranges_sort(found->functions);
	ranges_drop_twins(found->functions, likeness_to_symbol, &search);
	ranges_filter(found->calls, is_in_its_function, &search);
	ranges_sort(found->calls);
	return *found;
}

void unit_functions_clear(struct unit_functions *found)
{
	g_clear_pointer(&found->entries, g_array_unref);
	g_clear_pointer(&found->functions, g_array_unref);
	g_clear_pointer(&found->calls, g_array_unref);
}
