#include "more_targets.h"

#include "../../src/import/perf/jitdump.h"

void fuzz_jitdump(struct span data)
{
	g_auto(Jitdump) dump = { 0 };
	if (!jitdump_parse(data, &dump) || !dump.binary)
		return;
	// Each placement leads to a whole function, whose code and lines can be read.
	for_each_in(const struct placement, placement, dump.placements) {
		uint64_t size = placement->end - placement->start;
		uint32_t index = binary_find_symbol(dump.binary, placement->place, EXTENT_STATED);
		g_assert_cmpuint(index, !=, NO_ID);
		g_assert_cmpuint(binary_symbol(dump.binary, index)->size, ==, size);
		g_assert_cmpuint(binary_bytes(dump.binary, placement->place, size).size, ==, size);
		binary_line_at(dump.binary, placement->place + size / 2);
	}
}
