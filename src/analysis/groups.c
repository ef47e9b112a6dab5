#include "analysis/groups.h"

Groups *groups_new(const uint32_t *keys, size_t stride, size_t count, uint32_t group_count)
{
	// Group G is counted in starts[G + 2]. After summing up, starts[G + 1] is where G begins,
	// and filling G moves it on to where G + 1 begins.
	uint32_t *starts = g_new0(uint32_t, (size_t)group_count + 2);
	for (size_t i = 0; i < count; i++) {
		if (keys[i * stride] != NO_ID)
			starts[keys[i * stride] + 2]++;
	}
	for (uint32_t group = 0; group < group_count; group++)
		starts[group + 2] += starts[group + 1];
	Groups *groups = g_new(Groups, 1);
	*groups = (Groups){ starts, g_new(uint32_t, (size_t)starts[group_count + 1] + 1) };
	for (size_t i = 0; i < count; i++) {
		if (keys[i * stride] != NO_ID)
			groups->members[starts[keys[i * stride] + 1]++] = (uint32_t)i;
	}
	return groups;
}

void groups_free(Groups *groups)
{
	g_free(groups->starts);
	g_free(groups->members);
	g_free(groups);
}
