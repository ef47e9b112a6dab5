// For tests that compile a program and look into it.
#pragma once

#include "symbols/finder.h"

// Runs a shell command in a directory, and says whether it succeeded.
static inline bool shell(const char *directory, const char *command)
{
	int status;
	return g_spawn_sync(directory, (char *[]){ "sh", "-c", (char *)command, NULL }, NULL,
			    G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
			    NULL, &status, NULL) &&
	       !status;
}

static inline const struct code_symbol *symbol_named(const Binary *binary, const char *name)
{
	uint32_t index = 0;
	while (strcmp(binary_symbol(binary, index)->name, name) != 0)
		g_assert_cmpuint(++index, <, binary_symbol_count(binary));
	return binary_symbol(binary, index);
}
