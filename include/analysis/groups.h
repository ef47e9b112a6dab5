// Indexes, grouped by a small key: a counting sort.
#pragma once

#include "base/base.h"

// The members of group G are members[starts[G]] up to members[starts[G + 1]], in ascending order.
typedef struct {
	uint32_t *starts, *members;
} Groups;

// Index I belongs to the group keys[I * stride], or to none if that is NO_ID.
Groups *groups_new(const uint32_t *keys, size_t stride, size_t count, uint32_t group_count);
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)

static inline uint32_t group_size(const Groups *groups, uint32_t group)
{
	return groups->starts[group + 1] - groups->starts[group];
}

static inline uint32_t *group_members(const Groups *groups, uint32_t group)
{
	return groups->members + groups->starts[group];
}
